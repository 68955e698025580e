import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../../core/errors.js";
import { replaceFile } from "../../store/atomic.js";
import { RunFolder } from "../../store/run-folder.js";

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
  seeds: z.array(z.int()),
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
    try {
      return recordSchema.parse(JSON.parse(readFileSync(this.#record, "utf8")));
    } catch (cause) {
      throw new InputError(`${this.#record} is damaged, or was written by a newer Reins.`, { cause });
    }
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
