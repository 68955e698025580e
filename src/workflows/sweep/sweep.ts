// What a sweep is to do, from its options or its record.
import { basename, resolve } from "node:path";
import { InputError } from "../../core/errors.js";
import { isFreeFolder } from "../../store/free-folder.js";
import { RunFolder } from "../../store/run-folder.js";
import { namesFile, resolveExperiment, type ExperimentInput } from "../experiment.js";
import { carryOut, mostRuns, type ResumeSweepOptions, type SweepResult } from "./carry-out.js";
import { fingerprintOf, unchangedExperiment } from "./fingerprint.js";
import { SweepFolder, type SweepRecord } from "./folder.js";
import { gridSize, parseSpace } from "./space.js";

export type { ResumeSweepOptions, SweepResult };

export interface SweepOptions extends ResumeSweepOptions {
  /** Each `key.path=A,B,C` or `key.path=LOW..HIGH`. */
  readonly vary?: readonly string[];
  /** Each `key.path=value`, for every trial. */
  readonly set?: readonly string[];
  readonly preset?: string;
  readonly steps?: number;
  /** The first seed. */
  readonly seed?: number;
  /** How many episodes score each run's last policy. 20 by default. */
  readonly episodes?: number;
  /** By default, a new folder under `runs/`. */
  readonly out?: string;
}

const usual = { seeds: 5, trials: 20, episodes: 20 };

function checkCounts(options: SweepOptions): void {
  for (const key of ["seeds", "trials", "jobs", "episodes"] as const) {
    const count = options[key] ?? 1;
    if (Number.isInteger(count) && count >= 1 && count <= mostRuns) continue;
    throw new InputError(`--${key} must be a whole number from 1 to ${mostRuns}, not ${count}.`);
  }
}

function seedsFrom(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => (first + index) >>> 0);
}

/** Runs may start in other working folders. A bare name is left for PATH to find. */
function pythonPath(python: string | undefined): string | undefined {
  return python === undefined || basename(python) === python ? python : resolve(python);
}

/** Trains several seeds of each of several settings, and compares them. */
export async function sweep(experiment: string | ExperimentInput, options: SweepOptions = {}): Promise<SweepResult> {
  checkCounts(options);
  const flags = (["preset", "steps", "seed"] as const).filter((key) => options[key] !== undefined);
  const overrides = [...(options.set ?? []), ...flags.map((key) => `${key}=${options[key]}`)];
  const base = await resolveExperiment(experiment, overrides, options.report);
  const space = await parseSpace(options.vary ?? [], (more) => resolveExperiment(experiment, [...overrides, more]));
  if (options.trials !== undefined && Object.keys(space).length === 0) {
    throw new InputError("--trials needs something to search. Add --vary KEY=LOW..HIGH.");
  }
  const record: SweepRecord = {
    format: 1,
    name: base.name,
    experiment: typeof experiment === "string" && namesFile(experiment) ? resolve(experiment) : experiment,
    overrides,
    fingerprint: fingerprintOf(base),
    python: pythonPath(options.python),
    space,
    searched: options.trials ?? (gridSize(space) === Infinity ? usual.trials : null),
    seeds: seedsFrom(base.settings.seed, options.seeds ?? usual.seeds),
    episodes: options.episodes ?? usual.episodes,
    trials: [],
  };
  const folder = new SweepFolder(options.out ?? RunFolder.next(`${base.name}-sweep`).path);
  if (!isFreeFolder(folder.path)) {
    throw new InputError(`${folder.path} is in use. Choose another --out, or go on with --resume.`);
  }
  return carryOut(folder, record, base, options);
}

/** Goes on with a sweep: finished runs stand, and unfinished and failed ones go on from their checkpoints. */
export async function resumeSweep(path: string, options: ResumeSweepOptions = {}): Promise<SweepResult> {
  checkCounts(options);
  const folder = new SweepFolder(path);
  const record = folder.read();
  const base = await unchangedExperiment(record);
  const { seeds = record.seeds.length, trials = record.searched } = options;
  if (record.searched === null && trials !== null) throw new InputError("This sweep is a grid. Leave out --trials.");
  if (seeds < record.seeds.length)
    throw new InputError(`This sweep has ${record.seeds.length} seeds. It can only gain more.`);
  for (const { runs } of record.trials) {
    for (const [seed, run] of Object.entries(runs)) if ("failure" in run) delete runs[seed];
  }
  const grown = {
    seeds: seedsFrom(record.seeds[0], seeds),
    searched: trials && Math.max(trials, record.trials.length - 1),
    python: pythonPath(options.python) ?? record.python,
  };
  return carryOut(folder, { ...record, ...grown }, base, options);
}
