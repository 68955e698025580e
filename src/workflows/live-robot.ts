import { LiveEnvironment } from "../robot/loop/live-environment.js";
import { Loop } from "../robot/loop/loop.js";
import { connectTask, type TaskOptions, type Trained } from "./connect-task.js";

export interface LiveRobotOptions extends TaskOptions {
  /** Let `reset` draw a goal from its seed. By default it does so only in simulation. */
  readonly randomGoals?: boolean | undefined;
}

/** A robot, real or simulated, as an Environment of one copy, for the task of a policy's or an environment's `spec`. */
export async function openLiveRobot(trained: Trained, options: LiveRobotOptions): Promise<LiveEnvironment> {
  const { robot, parts, live } = await connectTask(trained, options);
  const { name, source } = trained;
  const { observation, action } = live.task;
  const spec = { name, source, copies: 1, observation, action, periodSeconds: 1 / robot.limits.rate, versions: {} };
  return new LiveEnvironment(spec, new Loop(parts), live, options.randomGoals ?? !parts.driver.spec.physical);
}
