import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { Config } from "../../config/config.js";
import { readInputText } from "../../config/files.js";
import { InputError, messageOf } from "../../core/errors.js";
import { replaceFile } from "../../store/atomic.js";
import { RunFolder } from "../../store/run-folder.js";

/** Room for the most runs, each with a failure's text. */
const mostBytes = 32 * 2 ** 20;

const scoreSchema = z.object({ meanReturn: z.number(), successRate: z.number().optional() });
const dimensionSchema = z.union([
  z.object({ choices: z.array(z.string()).readonly() }),
  z.object({ low: z.number(), high: z.number(), log: z.boolean(), whole: z.boolean() }),
]);
const trialSchema = z.object({
  point: z.record(z.string(), z.union([z.string(), z.number()])),
  /** By seed, once a run has ended. */
  runs: z.record(z.string(), z.union([scoreSchema, z.object({ failure: z.string() })])),
});
const recordSchema = z.object({
  format: z.literal(1),
  name: z.string(),
  experiment: z.union([z.string(), z.looseObject({})]),
  overrides: z.array(z.string()),
  /** Of the experiment with the files that it names. */
  fingerprint: z.string(),
  python: z.string().optional(),
  space: z.record(z.string(), dimensionSchema),
  /** How many trials Optuna chooses, after the experiment as written. Null for a grid. */
  searched: z.int().nullable(),
  seeds: z.array(z.int()).min(1),
  episodes: z.int(),
  trials: z.array(trialSchema),
});

export type Score = z.output<typeof scoreSchema>;
export type Trial = z.output<typeof trialSchema>;
export type SweepRecord = z.output<typeof recordSchema>;

/** Where a sweep keeps its record, its runs and its report. */
export class SweepFolder {
  readonly path: string;
  readonly #record: string;
  #writing: Promise<void> = Promise.resolve();

  constructor(path: string) {
    this.path = resolve(path);
    this.#record = join(this.path, "sweep.json");
  }

  get holdsSweep(): boolean {
    return existsSync(this.#record);
  }

  get report(): string {
    return join(this.path, "report.html");
  }

  run(trial: number, seed: number): RunFolder {
    return new RunFolder(join(this.path, `trial-${trial}`, `seed-${seed}`));
  }

  read(): SweepRecord {
    if (!this.holdsSweep) throw new InputError(`${this.path} is not a sweep's folder: it has no sweep.json.`);
    const text = readInputText(this.#record, mostBytes);
    const place = `${this.#record} is damaged, or was written by a newer Reins`;
    let stored: unknown;
    try {
      stored = JSON.parse(text);
    } catch (cause) {
      throw new InputError(`${place}: ${messageOf(cause)}.`, { cause });
    }
    return Config.fromObject(stored, place).parse(recordSchema);
  }

  /** Runs end at any time, so writes take turns. */
  write(record: SweepRecord): Promise<void> {
    return (this.#writing = this.#writing.then(() =>
      replaceFile(this.#record, `${JSON.stringify(record, null, 2)}\n`),
    ));
  }

  whileLocked<T>(work: () => Promise<T>): Promise<T> {
    return new RunFolder(this.path).whileLocked(work);
  }
}
