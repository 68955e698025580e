import { basename } from "node:path";
import { InputError } from "../core/errors.js";
import type { Policy } from "../core/policy.js";
import { loadPolicy } from "../policy/load.js";
import { PolicyController } from "../robot/loop/policy-controller.js";
import { type Excursion, RangeWatch } from "../robot/loop/range-watch.js";
import { Session, type SessionResult } from "../robot/loop/session.js";
import { isGoal, type SignalValues } from "../robot/loop/task-signals.js";
import { closingOnError, type DriveOptions, type Driving, drivingOf, listen } from "./connect.js";
import { connectTask, type TaskOptions } from "./connect-task.js";
import type { Recorder, RecordingResult } from "./recording/recorder.js";
import { withRobotPage } from "./page/robot-page.js";

export interface RunOptions extends DriveOptions, TaskOptions {
  /** Try this many goals drawn by the task, and then end. A physical robot is given no made-up goal otherwise. */
  readonly randomGoals?: number | undefined;
  /** For the goals that are drawn. */
  readonly seed?: number | undefined;
  /** A recording's folder, to which each episode is added. */
  readonly record?: string | undefined;
}

export interface RunResult extends SessionResult {
  /** How many drawn goals were tried, and the share that was met. Present only if some were. */
  readonly goals?: number;
  readonly successRate?: number;
  /** The observations that left the range seen in training. Present only if the policy holds that range. */
  readonly outOfRange?: Excursion[];
  readonly recording?: RecordingResult;
}

export interface PolicyRun extends Driving<RunResult> {
  /** Gives goals and other outside signals, as they were at `unixSeconds` (by default, now). */
  readonly setSignals: (values: SignalValues, unixSeconds?: number) => void;
}

/** Checks a policy, or the one at a path, against a robot, and starts it behind the gate. */
export function startRun(policyOrPath: Policy | string, options: RunOptions): Promise<PolicyRun> {
  return withRobotPage(options, () => runPolicy(policyOrPath, options));
}

async function runPolicy(policyOrPath: Policy | string, options: RunOptions): Promise<PolicyRun> {
  const { randomGoals, seed = 0, input, stay } = options;
  const policy = typeof policyOrPath === "string" ? await loadPolicy(policyOrPath) : policyOrPath;
  const { robot, parts, live, hasGoals } = await connectTask(policy.spec, options, ({ live, hasGoals }) => {
    if (randomGoals === undefined) return;
    if (!Number.isInteger(randomGoals) || randomGoals < 1) throw new InputError("Expected 1 or more random goals.");
    if (!hasGoals) throw new InputError(`The task "${live.task.name}" has no goals to draw.`);
    if (live.signals.hasGoal) throw new InputError("Goals are either drawn at random or given, not both.");
  });

  const { task, signals } = live;
  const drawsGoals = hasGoals && (randomGoals !== undefined || !parts.driver.spec.physical);
  const controller = new PolicyController(policy, live, drawsGoals ? { count: randomGoals ?? Infinity, seed } : null);
  const isRehearsal = parts.driver.spec.physical && !options.arm;
  const watch = (controller.rangeWatch = new RangeWatch(policy, options.report, isRehearsal));
  let recorder: Recorder | undefined;
  if (options.record !== undefined) {
    const source = typeof policyOrPath === "string" ? basename(policyOrPath) : "policy";
    const setup = {
      folder: options.record,
      task: task.name,
      source,
      signals: live.seenSignals(),
      python: options.python,
    };
    controller.episodes = recorder = await closingOnError(parts.driver, async () =>
      (await import("./recording/recorder.js")).Recorder.open(robot, parts, setup),
    );
  }
  const observers = recorder && [recorder];
  const session = new Session({ ...options, ...parts, robot: robot.limits, controller, home: live.home, observers });

  // A background job that reads its terminal is suspended, so the input is left alone unless it is needed.
  const awaitsSignals = signals.outside.some(
    (need) => options.signals?.[need.name] === undefined && !(randomGoals !== undefined && isGoal(need)),
  );
  if (input && (awaitsSignals || stay)) {
    void listen(input, session, ({ stamp, ...values }) => signals.set(values, stamp)).then(() =>
      session.noMoreOrders(),
    );
  }

  const finished = (recorder?.closeAfter(session.finished) ?? session.finished).then((ended) => {
    const result = policy.trainedRange ? { ...ended, outOfRange: watch.excursions() } : ended;
    const { goals, successes } = controller;
    // A goal that a stop or the end of the run cut short counts against a set number of goals.
    const tried = randomGoals ?? goals;
    return tried > 0 && task.succeeded && result.sent
      ? { ...result, goals: tried, successRate: successes / tried }
      : result;
  });
  return { ...drivingOf(session), finished, setSignals: (values, unixSeconds) => signals.set(values, unixSeconds) };
}
