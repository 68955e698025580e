import type { PolicySpec } from "../core/policy.js";
import { InputError } from "../core/errors.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { LiveTask } from "../robot/loop/live-task.js";
import type { LoopParts } from "../robot/loop/loop.js";
import { robotDifferences, spaceDifferences, unmeasured } from "../robot/loop/preflight.js";
import { isGoal, type SignalValues, TaskSignals } from "../robot/loop/task-signals.js";
import { createCollisionModel } from "../robot/model/collision.js";
import { parseModel } from "../robot/model/read.js";
import { plainModelName } from "../robot/simulated/plain-model.js";
import { parseRobotSource } from "../robot/source.js";
import { loadTask } from "../robot/tasks/load.js";
import { closingOnError, collisionModelOf, connect, type RobotOptions } from "./connect.js";
import { loadRobot } from "./drivers.js";

export interface TaskOptions extends RobotOptions {
  /** The task's module, if it was written as one. Stored code never runs. */
  readonly taskFile?: string | undefined;
  /** Fixed values for the task's outside signals, such as `{ goal: [0.2, 0, 0.15] }`. */
  readonly signals?: SignalValues | undefined;
  /** How old a signal, other than a goal, may be before it stops the robot. By default 0.5. */
  readonly signalTimeoutSeconds?: number | undefined;
  /** Accept a robot file whose limits are tighter than those of training. */
  readonly allowTighterLimits?: boolean | undefined;
}

/** What was trained on. The spaces are checked where they are given. */
export type Trained = Pick<PolicySpec, "name" | "source"> & Partial<PolicySpec>;

export interface ConnectedTask {
  readonly robot: RobotFile;
  readonly parts: LoopParts;
  readonly live: LiveTask;
  /** Whether the task has goals to make up. */
  readonly hasGoals: boolean;
}

/** Checks a robot against what was trained on and connects to it, with output off. `check` may refuse by throwing. */
export async function connectTask(
  trained: Trained,
  options: TaskOptions,
  check?: (connected: ConnectedTask) => void,
): Promise<ConnectedTask> {
  const robot = loadRobot(options.robot);
  if (trained.source.kind !== "robot") {
    const remedy = "Score it with `reins eval`, or train from an experiment that names a robot and a task.";
    throw new InputError(`This policy is for ${trained.name}, which has no joints or limits to check. ${remedy}`);
  }
  const refuseAny = (differences: string[]): void => {
    if (differences.length === 0) return;
    const file = typeof options.robot === "string" ? options.robot : "The robot";
    throw new InputError(
      [`${file} does not fit the policy for ${trained.name}, so nothing moved:`, ...differences].join("\n  "),
    );
  };

  const source = parseRobotSource(trained.source);
  refuseAny(robotDifferences(source.robot, robot.limits, options.allowTighterLimits));
  const task = await loadTask(source, options.taskFile);
  refuseAny([
    ...spaceDifferences("observation", trained.observation ?? task.observation, task.observation),
    ...spaceDifferences("action", trained.action ?? task.action, task.action),
  ]);

  // A policy that learnt behind a collision guard leans on it, so a robot file with no model still gets that guard.
  const collisionModel =
    collisionModelOf(robot, options) ??
    createCollisionModel(parseModel(source.model), { ...source.robot, ...robot.limits });
  const parts = await connect(robot, options, collisionModel);
  return closingOnError(parts.driver, () => {
    refuseAny(unmeasured(task.needs, parts.driver));
    if (parts.driver.spec.uncalibrated && (robot.modelPath || source.model.name !== plainModelName)) {
      refuseAny(["its servos are not calibrated, so their zeros are not the model's. Run `reins calibrate` first."]);
    }
    const signals = new TaskSignals(task.needs.signals, parts.driver.state, parts.clock, options.signalTimeoutSeconds);
    signals.fix(options.signals ?? {});
    const live = new LiveTask(task, robot.limits, signals, options.report);
    const connected = { robot, parts, live, hasGoals: task.needs.signals.some(isGoal) };
    check?.(connected);
    return connected;
  });
}
