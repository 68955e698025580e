import type { JointLimits, Limits } from "../core/limits.js";

/** How long a rule on measured values must hold before it fires, so that one wild reading never does. */
export const HOLD_SECONDS = {
  followingError: 0.07,
  overspeed: 0.1,
  outOfRange: 0.1,
  heat: 0.3,
  overload: 0.35,
} as const;

export const HEAT_WARNING_DEGREES = 10;

export interface Timing {
  readonly periodSeconds: number;
  /** How long a velocity command may stay in force: its own tick, and as long again if the next is late. */
  readonly heldSeconds: number;
  readonly latencySeconds: number;
  readonly staleSeconds: number;
  readonly deadlineSeconds: number;
  /** A longer gap between ticks is a stall: the robot is taken to have come to rest. */
  readonly stallSeconds: number;
  readonly commandTimeoutSeconds: number;
  /** How quickly speed lost to a late tick can be regained within every position joint's limits. */
  readonly catchUpPerSecond: number;
}

export function timingOf(limits: Limits, commandTimeoutSeconds: number | null): Timing {
  const periodSeconds = 1 / limits.rate;
  const timeout = commandTimeoutSeconds ?? Infinity;
  return {
    periodSeconds,
    heldSeconds: 2 * periodSeconds,
    latencySeconds: limits.latencySeconds ?? 0.1,
    // Five lost replies in a row: at a loss of 1%, once in years.
    staleSeconds: limits.staleSeconds ?? Math.max(0.2, 5.5 * periodSeconds),
    deadlineSeconds: limits.deadlineSeconds ?? 0.25,
    stallSeconds: Math.max(3 * periodSeconds, Math.min(0.1, timeout)),
    commandTimeoutSeconds: timeout,
    catchUpPerSecond: Math.min(...limits.joints.map((joint) => catchUpPerSecond(joint, periodSeconds))),
  };
}

function catchUpPerSecond(joint: JointLimits, periodSeconds: number): number {
  if (joint.mode !== "position") return Infinity;
  const { velocity, acceleration, jerk = Infinity } = joint;
  return 1 / Math.max(velocity / acceleration + periodSeconds, (4 * acceleration) / jerk);
}

export interface Thresholds {
  readonly followingError: number;
  readonly overspeed: number;
  readonly temperature: number;
  readonly load: number;
  readonly effort: number;
  /** How far outside its range a joint may be found. */
  readonly rangeMargin: number;
  /** For a move to a start or a parking pose. */
  readonly slowSpeed: number;
  /** For a joint outside its range. */
  readonly creepSpeed: number;
  /** For a joint that is steered by its measurements: close enough to a pose, and slow enough to count as still. */
  readonly nearDistance: number;
  readonly stillSpeed: number;
}

export function thresholdsOf(joint: JointLimits): Thresholds {
  // A radian at the end of a small arm's link is about a tenth of a metre.
  const size = joint.unit === "rad" ? 1 : 0.1;
  const drivenByEffort = joint.mode === "effort";
  return {
    // A hobby servo's 4 degrees of sag, 1 of backlash and its noise come to 0.09 rad.
    followingError: joint.followingError ?? (joint.mode === "position" ? 0.12 * size : joint.velocity / 2),
    overspeed: joint.overspeed ?? 1.5 * joint.velocity + 0.3 * size,
    // Hobby servos cut their own torque at 70.
    temperature: joint.temperature ?? 65,
    // Full effort is an ordinary command for an effort joint.
    load: joint.load ?? (drivenByEffort ? Infinity : 0.9),
    effort: drivenByEffort ? Infinity : (joint.effort ?? Infinity),
    rangeMargin: 0.2 * size,
    slowSpeed: Math.min(joint.velocity / 4, 0.5 * size),
    creepSpeed: Math.min(joint.velocity / 10, 0.2 * size),
    nearDistance: 0.02 * size,
    stillSpeed: 0.1 * size,
  };
}
