import { LiveEnvironment } from "../robot/loop/live-environment.js";
import { Loop } from "../robot/loop/loop.js";
import { type ConnectedTask, connectTask, type TaskOptions, type Trained } from "./connect-task.js";

export interface LiveRobotOptions extends TaskOptions {
  /** Let `reset` draw a goal from its seed. By default it does so only in simulation. */
  readonly randomGoals?: boolean | undefined;
}

/** A robot, real or simulated, as an Environment of one copy, for the task of a policy's or an environment's `spec`. */
export async function openLiveRobot(trained: Trained, options: LiveRobotOptions): Promise<LiveEnvironment> {
  return liveEnvironmentOf(trained, await connectTask(trained, options), options.randomGoals);
}

export function liveEnvironmentOf(
  { name, source }: Trained,
  { robot, parts, live }: ConnectedTask,
  randomGoals = !parts.driver.spec.physical,
): LiveEnvironment {
  const { observation, action } = live.task;
  const spec = { name, source, copies: 1, observation, action, periodSeconds: 1 / robot.limits.rate, versions: {} };
  return new LiveEnvironment(spec, new Loop(parts), live, randomGoals);
}
