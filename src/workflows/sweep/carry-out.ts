// Runs what a sweep's record still lacks, several at a time.
import { InputError, messageOf } from "../../core/errors.js";
import { formatNumber } from "../../monitor/page/format.js";
import type { EngineChoice } from "../engines.js";
import { isAddress, openEnvironment } from "../environments.js";
import { resolveExperiment, type Experiment, type ExperimentInput } from "../experiment.js";
import { writeReport } from "../report.js";
import { unchangedExperiment } from "./fingerprint.js";
import type { SweepFolder, SweepRecord } from "./folder.js";
import { rankTrials, type RankedTrial } from "./ranking.js";
import type { RunEnding } from "./runner.js";
import { overridesOf } from "./space.js";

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

export interface SweepResult {
  readonly folder: string;
  /** The path of the comparison, an HTML file. */
  readonly report: string;
  /** Best first. */
  readonly trials: readonly RankedTrial[];
  readonly interrupted: boolean;
}

export const mostRuns = 10_000;

export async function carryOut(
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
