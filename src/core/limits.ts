export const jointModes = ["position", "velocity", "effort"] as const;

/** What a joint's command means. */
export type JointMode = (typeof jointModes)[number];

export type Range = readonly [low: number, high: number];

export interface GripperLimits {
  /** The end of the position range at which the jaws are shut. */
  readonly closes: "low" | "high";
  /** How far past the jaws the goal is held, once they are blocked by more than the following error. */
  readonly squeeze: number;
  /** The share of the actuator's full effort, 0 to 1, that the driver caps it at. */
  readonly effortShare: number;
}

/** When a joint's measurements latch a stop. Each has a default, listed in docs/safety.md. */
export interface AlarmLimits {
  /** How far a position joint may be from every recent command. It covers sag and backlash. */
  readonly followingError?: number;
  /** The measured speed that is too fast. */
  readonly overspeed?: number;
  /** Degrees Celsius. The warning comes 10 degrees earlier. */
  readonly temperature?: number;
  /** The share of the actuator's full effort, 0 to 1, that is too much to keep up. */
  readonly load?: number;
}

interface CommonJointLimits extends AlarmLimits {
  readonly name: string;
  /** Positions are in this unit, speeds in it per second, and efforts in N m or N. */
  readonly unit: "rad" | "m";
  readonly position: Range | "continuous";
  readonly velocity: number;
  /** In effort mode, the deceleration that full effort is sure to give: braking before a bound counts on it. */
  readonly acceleration: number;
}

export interface MotionJointLimits extends CommonJointLimits {
  readonly mode: "position" | "velocity";
  readonly jerk?: number;
  /** The measured effort that is too much to keep up. */
  readonly effort?: number;
  /** Position mode only. */
  readonly gripper?: GripperLimits;
}

export interface EffortJointLimits extends CommonJointLimits {
  readonly mode: "effort";
  /** Commands stay within plus or minus this. */
  readonly effort: number;
  /** The most that the command changes in a second. */
  readonly effortRate: number;
}

export type JointLimits = MotionJointLimits | EffortJointLimits;

/** Which two velocity joints move a base. Positive wheel speeds drive it forward. */
export type BaseDrive =
  | {
      readonly kind: "wheels";
      readonly left: string;
      readonly right: string;
      readonly wheelRadius: number;
      readonly wheelSeparation: number;
    }
  | { readonly kind: "twist"; readonly linear: string; readonly angular: string };

export interface BaseLimits {
  readonly drive: BaseDrive;
  readonly linearVelocity: number;
  readonly linearAcceleration: number;
  readonly angularVelocity: number;
  readonly angularAcceleration: number;
  /** A rectangle that the base's centre stays in. `signal` gives its pose as x, y and heading. */
  readonly fence?: { readonly signal: string; readonly x: Range; readonly y: Range };
}

/** Latches a stop when any value of a signal is past a threshold (a bumper, a laser scan), or the signal goes stale. */
export interface StopSignal {
  readonly signal: string;
  readonly above?: number;
  readonly below?: number;
  /** How old the signal may be. By default, as old as joint state. */
  readonly staleSeconds?: number;
}

/** All that the gate enforces, as plain JSON in SI units. */
export interface Limits {
  /** Control ticks a second. */
  readonly rate: number;
  /** In the order of every command and state array. */
  readonly joints: readonly JointLimits[];
  /** The longest time from a command to its showing in the measured state. */
  readonly latencySeconds?: number;
  /** How long a joint may go without a new reply. */
  readonly staleSeconds?: number;
  /** How long a policy may go on missing its deadlines. */
  readonly deadlineSeconds?: number;
  readonly base?: BaseLimits;
  readonly stopSignals?: readonly StopSignal[];
}

/** A robot's shape, as the gate sees it: pairs of things that must not touch. */
export interface CollisionModel {
  /** For people: "gripper and table". Pairs that always touch, such as neighbouring links, are left out. */
  readonly pairs: readonly string[];
  /** For each joint of the limits, an upper bound on the metres that any capsule moves per unit of that joint. */
  readonly reach: readonly number[];
  /**
   * Writes each pair's gap in metres, negative where they overlap, with the joints at `position`.
   * A wide gap may be understated, and none is ever overstated.
   * Keeps no state between calls, so that many gates can share one model, and allocates nothing.
   */
  measureGaps(position: Float64Array, gaps: Float64Array): void;
}
