import type { JointLimits } from "../../core/limits.js";

/** Writes, for each of the joints, the target that makes its command change at `rates[at]` per second. */
export type RateTargets = (command: Float64Array, rates: Float64Array, wanted: Float64Array) => void;

export function rateTargets(
  joints: readonly number[],
  limits: readonly JointLimits[],
  periodSeconds: number,
): RateTargets {
  const braking = Float64Array.from(limits, (joint) => (joint.mode === "position" ? joint.acceleration : Infinity));
  const rampSeconds = Float64Array.from(limits, (joint) =>
    joint.mode === "position" && joint.jerk ? joint.acceleration / joint.jerk : 0,
  );
  return (command, rates, wanted) => {
    for (let at = 0; at < joints.length; at++) {
      // The gate takes a target as a place to stop at, so to keep up a speed the target leads by the way to a stop.
      const secondsToStop = Math.abs(rates[at]) / braking[at] + rampSeconds[at];
      wanted[joints[at]] = command[joints[at]] + rates[at] * (periodSeconds + secondsToStop / 2);
    }
  };
}
