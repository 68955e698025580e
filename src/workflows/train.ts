import { stringify } from "yaml";
import { InputError, messageOf, NonFiniteError, ReinsError } from "../core/errors.js";
import { reinsVersion } from "../core/package.js";
import type { Demonstration } from "../learn/learner.js";
import type { Training } from "../learn/training.js";
import type { PageOptions } from "../monitor/page/pairing.js";
import { replaceFile } from "../store/atomic.js";
import { Checkpoint } from "../store/checkpoint.js";
import { RunFolder } from "../store/run-folder.js";
import { chooseEngine } from "./engines.js";
import type { EngineChoice } from "./engines.js";
import { openEnvironment, type Spread } from "./environments.js";
import type { Evaluation } from "./evaluate.js";
import { learnerSettingsOf, resolveExperiment, withNewerSettings } from "./experiment.js";
import type { Experiment, ExperimentInput } from "./experiment.js";
import type { TrainingPage } from "./page/training-page.js";
import type { RobotSource } from "./robot-environment.js";
import { RunKeeper } from "./run-keeper.js";
import type { RunRecord } from "./run-keeper.js";

export interface TrainingProgress {
  readonly steps: number;
  readonly totalSteps: number;
  /** Of the latest 20 training episodes, once there is one. */
  readonly meanReturn: number | undefined;
}

export interface ResumeOptions extends EngineChoice, Spread {
  /** The total to reach, counted over all copies and from the run's start. */
  readonly steps?: number;
  /** Aborting it saves a checkpoint and ends the run early. */
  readonly signal?: AbortSignal;
  /** Called before the first step and after each. */
  readonly onProgress?: (progress: TrainingProgress) => void;
  /** Called after each evaluation, once its policy is on disk. */
  readonly onEvaluation?: (evaluation: Evaluation, steps: number) => void;
  /** Serves the web page, and reports its link. `{}` is port 7781 on loopback. */
  readonly page?: PageOptions | undefined;
}

export interface TrainOptions extends ResumeOptions {
  readonly seed?: number;
  readonly preset?: string;
  /** "sac" by default. */
  readonly algorithm?: string;
  /** Each `key.path=value`, over the experiment's own. */
  readonly set?: readonly string[];
  /** The run's folder. By default, a new one under `runs/`. */
  readonly out?: string;
  /** A recording, from which half of each batch is drawn. */
  readonly demos?: string;
  /** Where its rewards come from: the task, by default, or its success marks. */
  readonly demoRewards?: "task" | "marks";
}

export interface TrainResult {
  /** Both count from the run's start, across resumes. */
  readonly steps: number;
  readonly updates: number;
  /** Of this call, from the first step to the last checkpoint. */
  readonly seconds: number;
  readonly engine: string;
  readonly device: "cpu" | "gpu";
  /** The path of the latest policy. */
  readonly policy: string;
  readonly folder: string;
  readonly interrupted: boolean;
  /** The last one made in this call. */
  readonly evaluation?: Evaluation;
}

/** Trains in a new run folder. `experiment` is an experiment file's path, a Gymnasium id, or an object. */
export async function train(experiment: string | ExperimentInput, options: TrainOptions = {}): Promise<TrainResult> {
  const flags = (["algorithm", "preset", "steps", "seed", "threads"] as const).flatMap((key) =>
    options[key] === undefined ? [] : [`${key}=${options[key]}`],
  );
  const resolved = await resolveExperiment(experiment, [...(options.set ?? []), ...flags], options.report);
  return trainResolved(resolved, options);
}

export async function trainResolved(resolved: Experiment, options: TrainOptions): Promise<TrainResult> {
  if (options.out !== undefined) new RunFolder(options.out).checkUnused();
  const shown = await demonstrationsFor(resolved, options);
  const record: RunRecord = {
    experiment: { ...resolved, code: { ...resolved.code, python: options.python } },
    bestReturn: null,
    demonstratedSteps: shown.reduce((steps, { rewards }) => steps + rewards.length, 0),
  };

  // The folder is made only once the environment has opened, so that a mistake leaves nothing behind.
  return withTraining(record, options, async (training, page) => {
    for (const demonstration of shown) training.learner.demonstrate(demonstration);
    const { cloningUpdates = 0 } = training.learner.settings;
    if (cloningUpdates > 0) options.report?.(`Cloning the demonstrations for ${cloningUpdates} updates`);
    await training.learner.clone(options.signal);
    const folder = options.out === undefined ? RunFolder.next(resolved.name) : new RunFolder(options.out);
    return folder.whileLocked(() => {
      folder.checkUnused();
      return run(folder, record, training, options, page);
    });
  });
}

export async function demonstrationsFor(
  { name, source, code, settings }: Experiment,
  { demos, demoRewards: rewards, report }: TrainOptions,
): Promise<Demonstration[]> {
  if (demos === undefined) {
    if (!settings.sac?.cloningUpdates && rewards === undefined) return [];
    throw new InputError(`${rewards ? "--demo-rewards" : "sac.cloningUpdates"} needs a recording. Add --demos PATH.`);
  }
  if (source.kind !== "robot") {
    throw new InputError(`Demonstrations are of a robot, but ${name} is not an experiment with a robot and a task.`);
  }
  const { readDemonstrations } = await import("./demonstrations.js");
  return readDemonstrations(demos, source as RobotSource, { ...code, rewards, report });
}

/** Goes on from a run folder's checkpoint, exactly as if the run had never stopped. */
export async function resume(path: string, options: ResumeOptions = {}): Promise<TrainResult> {
  const folder = new RunFolder(path);
  const checkpoint = new Checkpoint(folder.file("checkpoint"));
  try {
    const { experiment: stored, bestReturn, demonstratedSteps } = checkpoint.about as RunRecord;
    const experiment = await withNewerSettings(stored);
    if ("onRobot" in (checkpoint.about as object)) {
      throw new InputError(`${path} was trained on a robot. To go on, add --robot FILE and --arm.`);
    }
    const { steps = experiment.settings.steps, threads = experiment.settings.threads } = options;
    const code = { ...experiment.code, python: options.python ?? experiment.code.python };
    const record = {
      experiment: { ...experiment, code, settings: { ...experiment.settings, steps, threads } },
      bestReturn,
      demonstratedSteps,
    };
    return await folder.whileLocked(() =>
      withTraining(record, options, async (training, page) => {
        await training.restore(checkpoint.load);
        if (!Number.isInteger(steps) || steps + experiment.settings.copies <= training.steps) {
          throw new InputError(`--steps is the total to reach, but this run is at ${training.steps}, past ${steps}.`);
        }
        if (steps <= training.steps) options.report?.(`This run is complete. To go on, give --steps above ${steps}.`);
        return run(folder, record, training, options, page);
      }),
    );
  } finally {
    checkpoint.close();
  }
}

async function withTraining<T>(
  record: RunRecord,
  options: ResumeOptions,
  use: (training: Training, page: TrainingPage | undefined) => Promise<T>,
): Promise<T> {
  const { source, code, settings } = record.experiment;
  const { processes, ray, report } = options;
  const engine = await chooseEngine({ ...options, python: code.python, threads: settings.threads });
  const [environment, { Learner }, { Training }] = await Promise.all([
    openEnvironment(source, { ...code, copies: settings.copies, processes, ray, report }),
    // Loaded only here, so that a program which just runs policies never loads TensorFlow.js.
    import("../learn/learner.js"),
    import("../learn/training.js"),
  ]);
  let page: TrainingPage | undefined;
  try {
    if (options.page)
      page = await (await import("./page/training-page.js")).openTrainingPage(options.page, options.report);
    const learner = await Learner.start(environment.spec, learnerSettingsOf(settings), engine, settings.seed, {
      algorithm: settings.algorithm,
      demonstrationCapacity: record.demonstratedSteps,
    });
    return await use(new Training(environment, learner, settings.seed), page).finally(() => learner.session.close());
  } finally {
    await Promise.all([environment.close(), page?.close()]);
  }
}

async function run(
  folder: RunFolder,
  record: RunRecord,
  training: Training,
  options: ResumeOptions,
  page: TrainingPage | undefined,
): Promise<TrainResult> {
  const { report = () => {}, onProgress, onEvaluation, signal } = options;
  const { environment, settings } = record.experiment;
  const { spec } = training.environment;
  const { engine, device, detail } = training.learner.session.description;
  report(`Training ${spec.name} in ${folder.path}`);
  report(`Engine ${engine}: ${detail}`);
  const versions = {
    reins: reinsVersion,
    node: process.versions.node,
    engine: `${engine}: ${detail}`,
    ...spec.versions,
  };
  await replaceFile(folder.file("config"), stringify({ ...environment, ...settings }));
  await replaceFile(folder.file("versions"), `${JSON.stringify(versions, null, 2)}\n`);

  const startMs = performance.now();
  const keeper = new RunKeeper(folder, record, training, { report, signal, onEvaluation });
  page?.show(folder.path);
  const showProgress = (): void =>
    onProgress?.({ steps: training.steps, totalSteps: settings.steps, meanReturn: keeper.meanReturn });
  try {
    if (training.steps === 0) await keeper.save();
    try {
      if (settings.steps === 0) await keeper.afterStep();
      else showProgress();
      while (training.steps < settings.steps && !signal?.aborted) {
        await training.advance(keeper.addEpisode);
        showProgress();
        await keeper.afterStep();
      }
    } catch (error) {
      if (error !== signal?.reason) throw await salvage(error, keeper);
    }
    await keeper.save().catch((error: unknown) => Promise.reject(pointingToCheckpoint(error, keeper)));
  } finally {
    await keeper.close();
  }
  return {
    steps: training.steps,
    updates: training.learner.updates,
    seconds: (performance.now() - startMs) / 1000,
    engine,
    device,
    policy: folder.file("policy"),
    folder: folder.path,
    interrupted: training.steps < settings.steps,
    evaluation: keeper.evaluation,
  };
}

/** Saves after a failure, unless the state itself is what went wrong. If that fails too, the last checkpoint stands. */
async function salvage(error: unknown, keeper: RunKeeper): Promise<Error> {
  if (!(error instanceof NonFiniteError)) await keeper.save().catch(() => {});
  return pointingToCheckpoint(error, keeper);
}

function pointingToCheckpoint(error: unknown, { savedSteps, folder }: RunKeeper): Error {
  const kept = `The checkpoint of step ${savedSteps} is kept in ${folder.path}, for reins train --resume.`;
  return new ReinsError(`${messageOf(error)}\n${kept}`, { cause: error });
}
