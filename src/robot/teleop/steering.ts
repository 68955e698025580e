import type { JointLimits } from "../../core/limits.js";
import type { Controller } from "../loop/controller.js";

/** A person's way to drive the robot. */
export interface Steering extends Controller {
  /** Whether the person is steering now, which takes the robot over from a policy that is learning. */
  isInUse(nowSeconds: number): boolean;
}

/**
 * The gate takes a position target as a place to stop at. So to keep up `speed`, a target must lie beyond the next
 * tick's position by the way to a stop. This is that distance, with the sign of the speed.
 */
export function lead(joint: JointLimits, speed: number, rate: number): number {
  const { acceleration } = joint;
  const jerk = (joint.mode === "position" && joint.jerk) || Infinity;
  const size = Math.abs(speed);
  if (jerk < Infinity) {
    const reachesLimit = size > acceleration ** 2 / jerk;
    return speed * (reachesLimit ? (size / acceleration + acceleration / jerk) / 2 : Math.sqrt(size / jerk));
  }
  // Within each tick the gate speeds up and then brakes, so it ends the tick below its mean speed.
  return (Math.sign(speed) * Math.max(0, size - acceleration / rate / 4) ** 2) / (2 * acceleration);
}
