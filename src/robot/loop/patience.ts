// How long the loop waits for what may never happen. A joint driven by effort, for one, need not ever settle.
import type { Limits } from "../../core/limits.js";
import { thresholdsOf } from "../../safety/defaults.js";

/** For a robot that has just been connected to report every joint. */
export const armingPatienceSeconds = 2;

export function brakingPatienceSeconds({ joints, base }: Limits): number {
  const stops = joints.map((joint) => {
    const jerk = (joint.mode !== "effort" && joint.jerk) || Infinity;
    return joint.velocity / joint.acceleration + Math.sqrt(joint.velocity / jerk);
  });
  if (base) stops.push(base.linearVelocity / base.linearAcceleration, base.angularVelocity / base.angularAcceleration);
  return 2 + 2 * Math.max(...stops);
}

export function movingPatienceSeconds(limits: Limits, from: ArrayLike<number>, to: readonly number[]): number {
  const creeps = limits.joints.map((joint, at) => Math.abs(to[at] - from[at]) / thresholdsOf(joint).creepSpeed || 0);
  return 2 * brakingPatienceSeconds(limits) + Math.max(...creeps);
}
