import { InputError } from "../core/errors.js";
import { Session } from "../robot/loop/session.js";
import type { Fault } from "../safety/verdict.js";
import { connect, type RobotOptions } from "./connect.js";
import { loadRobot, releaseOutput } from "./drivers.js";

export interface ReleaseOptions extends RobotOptions {
  /** First move slowly to the robot file's `park` pose. On a physical robot this needs `arm`. */
  readonly park?: boolean | undefined;
  readonly faultFolder?: string | undefined;
}

export interface ReleaseResult {
  readonly released: boolean;
  /** Why the robot could not be parked, and so still holds. */
  readonly fault: Fault | null;
}

/** Turns a robot's output off. An arm that is not parked falls. Throws if some of it may still be on. */
export async function releaseRobot(options: ReleaseOptions): Promise<ReleaseResult> {
  const robot = loadRobot(options.robot);
  if (!options.park) {
    await releaseOutput(robot, options);
    return { released: true, fault: null };
  }

  if (!robot.limits.park)
    throw robot.config.error('parking needs a pose. Add "park:", with a position for each joint.');
  const parts = await connect(robot, options, undefined, ({ spec }) => {
    if (spec.physical && !options.arm) throw new InputError("Parking moves the robot, so it needs --arm.");
  });
  const controller = { want: () => "done" as const };
  const { fault } = await new Session({ ...options, ...parts, robot: { ...robot.limits, onExit: "park" }, controller })
    .finished;
  return { released: !fault, fault };
}
