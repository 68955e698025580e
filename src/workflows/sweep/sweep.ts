import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { InputError, messageOf } from "../../core/errors.js";
import { formatNumber } from "../../monitor/page/format.js";
import { RunFolder } from "../../store/run-folder.js";
import type { EngineChoice } from "../engines.js";
import { isAddress, openEnvironment } from "../environments.js";
import { namesFile, resolveExperiment, type Experiment, type ExperimentInput } from "../experiment.js";
import { writeReport } from "../report.js";
import { SweepFolder, type SweepRecord } from "./folder.js";
import { rankTrials, type RankedTrial } from "./ranking.js";
import type { RunEnding } from "./runner.js";
import { gridSize, overridesOf, parseSpace } from "./space.js";

export interface ResumeSweepOptions extends Pick<EngineChoice, "device" | "python" | "report"> {
  /** How many seeds each trial runs. 5 by default; a resumed sweep can be given more. */
  readonly seeds?: number;
  /** How many trials Optuna chooses. By default 20 if a setting has a range; lists alone make a full grid. */
  readonly trials?: number;
  /** How many runs go at once. By default, one for each core or each free CPU of the cluster. */
  readonly jobs?: number;
  /** A Ray cluster's `HOST:PORT`, to run there. */
  readonly ray?: string;
  /** Aborting it ends the sweep early, ready to be resumed. */
  readonly signal?: AbortSignal;
}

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

export interface SweepResult {
  readonly folder: string;
  /** The path of the comparison, an HTML file. */
  readonly report: string;
  /** Best first. */
  readonly trials: readonly RankedTrial[];
  readonly interrupted: boolean;
}

const usual = { seeds: 5, trials: 20, episodes: 20 };
const mostRuns = 10_000;

function checkCounts(options: SweepOptions): void {
  for (const key of ["seeds", "trials", "jobs", "episodes"] as const) {
    const count = options[key] ?? 1;
    if (Number.isInteger(count) && count >= 1 && count <= mostRuns) continue;
    throw new InputError(`--${key} must be a whole number from 1 to ${mostRuns}, not ${count}.`);
  }
}

function fingerprintOf({ settings, source }: Experiment): string {
  return createHash("sha256")
    .update(JSON.stringify([settings, source]))
    .digest("hex");
}

async function unchangedExperiment({ name, experiment, overrides, fingerprint }: SweepRecord): Promise<Experiment> {
  const base = await resolveExperiment(experiment as ExperimentInput, overrides);
  if (fingerprintOf(base) === fingerprint) return base;
  throw new InputError(
    `${name} has changed since this sweep began, so its runs could not be compared. ` +
      "Undo the change and go on with --resume, or start a new sweep.",
  );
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
  if (existsSync(folder.path) && !(statSync(folder.path).isDirectory() && readdirSync(folder.path).length === 0)) {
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

async function carryOut(
  folder: SweepFolder,
  record: SweepRecord,
  base: Experiment,
  options: ResumeSweepOptions,
): Promise<SweepResult> {
  const { report = () => {}, ray, device } = options;
  const { python, episodes } = record;
  const [{ localRunner, rayRunner }, { runsToDo, trialCount }] = await Promise.all([
    import("./runner.js"),
    import("./trials.js"),
  ]);
  const total = trialCount(record) * record.seeds.length;
  const ended = (): number => record.trials.reduce((count, { runs }) => count + Object.keys(runs).length, 0);
  if (total > mostRuns) throw new InputError(`Expected at most ${mostRuns} runs, but this sweep has ${total}.`);
  // It may be a robot, which parallel runs would fight over.
  if (base.code.served || Object.values(record.space).some((it) => "choices" in it && it.choices.some(isAddress))) {
    throw new InputError("A sweep opens its own simulators, and cannot use a served environment.");
  }
  // A mistake shows here once, and not in every run.
  await (await openEnvironment(base.source, { ...base.code, python, report, copies: 1 })).close();

  const runner = ray === undefined ? localRunner() : await rayRunner(ray, { python, report });
  const jobs = Math.max(1, Math.min(options.jobs ?? runner.cores, total - ended()));
  const cores = Math.max(1, Math.floor(runner.cores / jobs));
  const halt = new AbortController();
  const signal = AbortSignal.any([halt.signal, ...(options.signal ? [options.signal] : [])]);
  signal.addEventListener("abort", () => void runner.stop());

  async function run(trial: number, seed: number): Promise<RunEnding | undefined> {
    const overrides = [...record.overrides, ...overridesOf(record.trials[trial].point), `seed=${seed}`];
    await unchangedExperiment(record);
    let experiment;
    try {
      experiment = await resolveExperiment(record.experiment as ExperimentInput, overrides);
    } catch (error) {
      return { failure: messageOf(error) };
    }
    if (signal.aborted) return undefined;
    return runner.run({ experiment, folder: folder.run(trial, seed).path, episodes, cores, python, device });
  }

  async function work(queue: ReturnType<typeof runsToDo>): Promise<void> {
    for await (const { trial, seed } of queue) {
      // The trial is on disk before its first run is.
      await folder.write(record);
      const ending = await run(trial, seed);
      if (!ending || (signal.aborted && "failure" in ending)) return;
      record.trials[trial].runs[seed] = ending;
      await folder.write(record);
      const outcome = "failure" in ending ? `failed. ${ending.failure}` : `return ${formatNumber(ending.meanReturn)}`;
      const subject = [`trial ${trial}`, ...overridesOf(record.trials[trial].point), `seed ${seed}`].join(", ");
      report(`Run ${ended()} of ${total} (${subject}): ${outcome}`);
    }
  }

  try {
    return await folder.whileLocked(async () => {
      report(`Sweeping ${record.name} in ${folder.path}: ${total - ended()} runs to do, ${jobs} at a time`);
      await folder.write(record);
      const queue = runsToDo(record, report);
      await Promise.all(
        Array.from({ length: jobs }, () => work(queue).catch((error: unknown) => signal.aborted || halt.abort(error))),
      );
      halt.signal.throwIfAborted();
      await writeReport(folder.path, { out: folder.report });
      return { folder: folder.path, report: folder.report, trials: rankTrials(record), interrupted: ended() < total };
    });
  } finally {
    await runner.stop();
  }
}
