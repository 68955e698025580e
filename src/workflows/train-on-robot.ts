import { availableParallelism } from "node:os";
import type { EnvironmentSpec } from "../core/environment.js";
import { InputError, messageOf } from "../core/errors.js";
import { Explorer } from "../learn/explorer.js";
import type { LiveTask } from "../robot/loop/live-task.js";
import { spaceDifferences } from "../robot/loop/preflight.js";
import { Session, type SessionResult } from "../robot/loop/session.js";
import type { SignalValues } from "../robot/loop/task-signals.js";
import { loadPolicy } from "../policy/load.js";
import { Checkpoint } from "../store/checkpoint.js";
import { RunFolder } from "../store/run-folder.js";
import { closingOnError, type DriveOptions, drivingOf } from "./connect.js";
import { connectTask, type TaskOptions } from "./connect-task.js";
import { type Experiment, type ExperimentInput, realTime, resolveExperiment, withNewerSettings } from "./experiment.js";
import type { LearnerResult, LearnerSetup } from "./on-robot/messages.js";
import { Practice } from "./on-robot/practice.js";
import { RemoteLearner } from "./on-robot/remote-learner.js";
import type { RobotRunRecord } from "./on-robot/robot-run.js";
import { Operator, type OperatorOptions } from "./operator.js";
import type { Teleoperation } from "./teleoperate.js";
import type { TrainOptions } from "./train.js";
import { withRobotPage } from "./page/robot-page.js";

export interface RobotResumeOptions
  extends
    Omit<DriveOptions & TaskOptions, "robot">,
    OperatorOptions,
    Pick<TrainOptions, "steps" | "device" | "engine" | "threads"> {
  /** The path of a robot file, or its contents. By default, the file that the experiment names. */
  readonly robot?: string | object | undefined;
}

export interface RobotTrainingOptions
  extends RobotResumeOptions, Pick<TrainOptions, "seed" | "preset" | "set" | "out" | "demos" | "demoRewards"> {
  /** The folder of a run, in simulation or on a robot, whose networks it starts from. */
  readonly from?: string | undefined;
}

export interface RobotTrainingResult extends SessionResult, LearnerResult {
  readonly seconds: number;
  readonly interrupted: boolean;
}

export interface RobotTraining extends Teleoperation<RobotTrainingResult> {
  /** Gives goals and other outside signals, as they were at `unixSeconds` (by default, now). */
  setSignals(values: SignalValues, unixSeconds?: number): void;
  /** Keeps control with the operator, even one who is not steering, until `handBack`. */
  takeOver(): void;
  handBack(): void;
}

/** An experiment's own values suit a simulator, where steps are cheap and nothing wears out. These replace them. */
const robotSettings = [
  `steps=${realTime.steps}`,
  "copies=1",
  // The learner has a process of its own here, so its updates need not fit in a tick.
  ...Object.entries({ ...realTime.sac, updatesPerStep: 4 }).map(([key, value]) => `sac.${key}=${value}`),
];
/** What learned networks mean depends on these. */
const networkSettings = [
  "hidden",
  "actorHidden",
  "layerNorm",
  "batchNorm",
  "unitWeights",
  "criticBins",
  "valueNetwork",
  "deterministicActor",
  "normalizeObservations",
  "normalizeRewards",
  "rewardScale",
  "discount",
] as const;
const fineTuningSettings = ["sac.learningRate=0.0003", "sac.cloningUpdates=0"];

function recordOf(folder: string): Partial<RobotRunRecord> & Pick<RobotRunRecord, "experiment"> {
  const checkpoint = new Checkpoint(new RunFolder(folder).file("checkpoint"));
  checkpoint.close();
  return checkpoint.about as RobotRunRecord;
}

async function settingsToFineTune(folder: string): Promise<string[]> {
  const { algorithm, sac } = (await withNewerSettings(recordOf(folder).experiment)).settings;
  if (!sac) throw new InputError(`${folder} was trained with ${algorithm}, but training on a robot is with sac.`);
  const inherited = { ...sac, actorHidden: sac.actorHidden ?? sac.hidden };
  return [...networkSettings.map((key) => `sac.${key}=${JSON.stringify(inherited[key])}`), ...fineTuningSettings];
}

/** Starts learning on a robot in real time, from scratch or from another run. The learner has its own process. */
export async function startRobotTraining(
  experiment: string | ExperimentInput,
  options: RobotTrainingOptions,
): Promise<RobotTraining> {
  const { from, out, set = [], demos, demoRewards } = options;
  const earlier = from === undefined ? [] : await settingsToFineTune(from);
  const flags = (["preset", "steps", "seed", "threads"] as const).flatMap((key) =>
    options[key] === undefined ? [] : [`${key}=${JSON.stringify(options[key])}`],
  );
  const overrides = [...robotSettings, ...earlier, ...set, ...flags];
  const resolved = await resolveExperiment(experiment, overrides, options.report);
  if (out !== undefined) new RunFolder(out).checkUnused();
  return start(resolved, options, { out, from, demos, demoRewards, resumes: false });
}

/** Goes on with a run that was trained on a robot, with all its experience. */
export async function resumeRobotTraining(folder: string, options: RobotResumeOptions): Promise<RobotTraining> {
  const { experiment: stored, onRobot } = recordOf(folder);
  const experiment = await withNewerSettings(stored);
  if (!onRobot) throw new InputError(`${folder} was trained in simulation. To go on from it on a robot, use --from.`);
  const { steps = experiment.settings.steps, threads = experiment.settings.threads } = options;
  if (!(steps > onRobot.tally.steps)) {
    throw new InputError(`This run is at step ${onRobot.tally.steps}. To go on, give --steps above that.`);
  }
  const settings = { ...experiment.settings, steps, threads };
  // Stored code never runs, so a task's module must be named again.
  const code = { ...experiment.code, taskFile: options.taskFile };
  return start({ ...experiment, settings, code }, options, { out: folder, from: folder, resumes: true });
}

type RunSetup = Pick<LearnerSetup, "out" | "demos" | "demoRewards" | "resumes"> & { from: string | undefined };

function start(given: Experiment, options: RobotResumeOptions, setup: RunSetup): Promise<RobotTraining> {
  const { source, name, environment } = given;
  if (source.kind !== "robot")
    throw new InputError(`Training on a robot needs an experiment with a robot and a task, not ${name}.`);
  const robot = options.robot ?? (environment as { robot: string }).robot;
  return withRobotPage({ ...options, robot }, () => practise(given, { ...options, robot }, setup));
}

async function practise(
  given: Experiment,
  options: RobotResumeOptions & Pick<DriveOptions, "robot">,
  { from, ...setup }: RunSetup,
): Promise<RobotTraining> {
  const { source, name } = given;
  const threads = given.settings.threads ?? Math.max(1, Math.min(8, availableParallelism() - 1));
  const experiment = {
    ...given,
    settings: { ...given.settings, threads },
    code: { ...given.code, python: options.python },
  };
  const earlier = from === undefined ? undefined : (await loadPolicy(from)).spec;
  const taskOptions = { ...options, taskFile: experiment.code.taskFile };
  const { robot, parts, live } = await connectTask({ name, source }, taskOptions, ({ parts, live }) => {
    if (parts.driver.spec.physical && !parts.mayMove)
      throw new InputError("Training moves the robot, so it needs --arm.");
    checkTask(live, earlier, from);
  });

  return closingOnError(parts.driver, async () => {
    const { observation, action } = live.task;
    const about = {
      name: `${robot.limits.name}/${live.task.name}`,
      periodSeconds: 1 / robot.limits.rate,
      versions: {},
    };
    const spec: EnvironmentSpec = { ...about, source, copies: 1, observation, action };
    const checkpoint = from && new RunFolder(from).file("checkpoint");
    const { device, engine, report } = options;
    const operator = await Operator.open(robot, parts, options);
    const learner = new RemoteLearner({ ...setup, experiment, spec, checkpoint, device, engine }, report);
    const { program, weights, tally } = await closingOnError(operator, () => learner.started);

    const { seed, steps: totalSteps } = experiment.settings;
    const explorer = new Explorer(program, seed + tally.steps);
    explorer.setWeights(weights);
    learner.onWeights = (newer) => explorer.setWeights(newer);
    const { steering } = operator;
    const practice = new Practice({
      live,
      explorer,
      steering,
      seed,
      totalSteps,
      tally,
      send: (step) => learner.add(step),
    });
    const session = new Session({
      ...options,
      ...parts,
      robot: robot.limits,
      controller: practice,
      home: live.home,
      repeats: () => !practice.isComplete,
      skipsHome: () => practice.operatorWantsControl(parts.clock.now()),
    });
    learner.finished.catch((error: unknown) => {
      session.stop(`the learner failed: ${messageOf(error)}`);
      session.end();
    });

    const hold = (isHeld: boolean): void => {
      practice.isHeld = isHeld;
      report?.(isHeld ? "You have control." : "The policy has control.");
    };
    const words = { take: () => hold(true), give: () => hold(false), enter: () => hold(!practice.isHeld) };
    const legend = "Steer to take over, or press Enter to take control and again to give it back.";
    operator.attach(session, { words, legend, signals: live.signals, outlastsInput: true });

    const startMs = performance.now();
    const finished = session.finished
      .finally(() => Promise.allSettled([operator.close(), learner.close()]))
      .then(async (result) => {
        const seconds = (performance.now() - startMs) / 1000;
        return { ...result, ...(await learner.finished), seconds, interrupted: !practice.isComplete };
      });
    return {
      ...drivingOf(session),
      finished,
      setTargets: (targets) => operator.setTargets(targets),
      setSignals: (values, unixSeconds) => live.signals.set(values, unixSeconds),
      takeOver: words.take,
      handBack: words.give,
    };
  });
}

function checkTask(
  { task }: LiveTask,
  earlier: Pick<EnvironmentSpec, "observation" | "action"> | undefined,
  from?: string,
): void {
  if (!task.achieved) {
    throw new InputError(`The task "${task.name}" has no "achieved" method, which turns a take-over into its actions.`);
  }
  const differences = (["observation", "action"] as const).flatMap((space) =>
    earlier ? spaceDifferences(space, earlier[space], task[space]) : [],
  );
  if (differences.length > 0)
    throw new InputError([`${from} was trained for another task:`, ...differences].join("\n  "));
}
