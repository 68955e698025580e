import type { Quantity } from "../../core/driver.js";
import type { GripperLimits, JointMode, Range } from "../../core/limits.js";

export interface RecordedJoint {
  readonly name: string;
  readonly unit: "rad" | "m";
  readonly mode: JointMode;
  /** Unknown in an imported dataset. */
  readonly position?: Range | "continuous";
  readonly gripper?: Pick<GripperLimits, "closes">;
}

/** What readers count on. A whole robot description fits, and is stored whole. */
export interface RecordedRobot {
  readonly name: string;
  readonly rate: number;
  readonly joints: readonly RecordedJoint[];
}

/** What stays the same from one episode of a recording to the next. */
export interface RecordingSetup {
  readonly robot: RecordedRobot;
  /** Where the commands came from: "leader", "keyboard", a policy's file, an imported dataset. */
  readonly source: string;
  /** What the joints report. The rest reads back as NaN. */
  readonly measures: readonly Quantity[];
  /** Each signal's number of values. */
  readonly signals: Readonly<Record<string, number>>;
  readonly cameras: readonly string[];
}

export interface EpisodeStart {
  /** What the robot is to do, in words. */
  readonly task: string;
  /** The wall time at which the episode's `seconds` are 0, as from `Date.now()`. */
  readonly startedAtMs: number;
}

export type EpisodeHeader = RecordingSetup & EpisodeStart;

/** "cut" is an episode that ended by accident: a kill, a full disk. */
export const episodeOutcomes = ["success", "failure", "unmarked", "cut"] as const;
export type EpisodeOutcome = (typeof episodeOutcomes)[number];

/** "guard" is Reins itself: braking, holding or approaching slowly. A recording stores the index. */
export const commanders = ["guard", "human", "policy", "script"] as const;
export type Commander = (typeof commanders)[number];

/** What was measured at one time. Joint arrays are in the robot's order and in SI units. */
export interface Observation {
  /** Real time since the episode began. */
  seconds: number;
  readonly position: Float64Array;
  readonly velocity: Float64Array;
  readonly effort: Float64Array;
  readonly signals: Readonly<Record<string, Float64Array>>;
}

/** An observation, and the command that was then sent. */
export interface Tick extends Observation {
  readonly load: Float64Array;
  readonly temperature: Float64Array;
  /** A position, velocity or effort, as each joint's mode says. NaN where nothing was asked. */
  readonly requested: Float64Array;
  /** What the gate let through. NaN while output was off. */
  readonly applied: Float64Array;
  /** For each joint, a bit for each limit that changed its command. */
  readonly engaged: Uint16Array;
  commander: Commander;
}

export interface CameraFrame {
  readonly camera: string;
  /** When it was taken, on the same clock as the ticks. */
  readonly seconds: number;
  readonly format: "jpeg" | "png";
  readonly data: Uint8Array;
}

/** A tick in which nothing has been measured or commanded, to fill in place. */
export function createTick({ robot, signals }: Pick<RecordingSetup, "robot" | "signals">): Tick {
  const unknown = (size = robot.joints.length): Float64Array => new Float64Array(size).fill(NaN);
  return {
    seconds: 0,
    position: unknown(),
    velocity: unknown(),
    effort: unknown(),
    signals: Object.fromEntries(Object.entries(signals).map(([name, size]) => [name, unknown(size)])),
    load: unknown(),
    temperature: unknown(),
    requested: unknown(),
    applied: unknown(),
    engaged: new Uint16Array(robot.joints.length),
    commander: "guard",
  };
}

export function copyObservation({ seconds, position, velocity, effort, signals }: Observation): Observation {
  return {
    seconds,
    position: position.slice(),
    velocity: velocity.slice(),
    effort: effort.slice(),
    signals: Object.fromEntries(Object.entries(signals).map(([name, values]) => [name, values.slice()])),
  };
}

export function copyTick(tick: Tick): Tick {
  return {
    ...copyObservation(tick),
    load: tick.load.slice(),
    temperature: tick.temperature.slice(),
    requested: tick.requested.slice(),
    applied: tick.applied.slice(),
    engaged: tick.engaged.slice(),
    commander: tick.commander,
  };
}
