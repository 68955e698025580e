import type { Clock } from "./clock.js";

/** What a joint can report. */
export type Quantity = "position" | "velocity" | "effort" | "load" | "temperature";

/** A named reading that belongs to no joint: a bumper, a laser scan, a base's pose, a goal. */
export interface Signal {
  values: Float64Array;
  /** As for a joint's stamp. */
  stampSeconds: number;
}

/** Something wrong that only the driver can know: a reboot, a lost link, a servo's error flag. */
export interface DriverFault {
  readonly joint: string | null;
  /** For people: what happened, and what to do next. */
  readonly message: string;
}

/**
 * The newest measurements, in SI units, one entry per joint in the order of the limits. It is filled in place.
 * What has never been measured is NaN. A lost or invalid reply leaves the joint's values and stamp as they were.
 */
export interface RobotState {
  readonly position: Float64Array;
  readonly velocity: Float64Array;
  readonly effort: Float64Array;
  /** The share of the actuator's full effort, -1 to 1. */
  readonly load: Float64Array;
  /** Degrees Celsius. */
  readonly temperature: Float64Array;
  /** The time given to the last `read` that found a new reply from the joint. -Infinity before the first. */
  readonly stampSeconds: Float64Array;
  readonly signals: Map<string, Signal>;
  /** While set, the gate stops and will not arm. A passing event, such as a reboot, shows for one `read`. */
  fault: DriverFault | null;
}

/** A state in which nothing has been measured yet. `signalSizes` gives each signal's number of values. */
export function createRobotState(jointCount: number, signalSizes: Readonly<Record<string, number>> = {}): RobotState {
  const unmeasured = (size = jointCount): Float64Array => new Float64Array(size).fill(NaN);
  return {
    position: unmeasured(),
    velocity: unmeasured(),
    effort: unmeasured(),
    load: unmeasured(),
    temperature: unmeasured(),
    stampSeconds: new Float64Array(jointCount).fill(-Infinity),
    signals: new Map(
      Object.entries(signalSizes).map(([name, size]) => [name, { values: unmeasured(size), stampSeconds: -Infinity }]),
    ),
    fault: null,
  };
}

declare const passedTheGate: unique symbol;

/** A command that only the gate can make. It is valid until the gate's next tick. */
export interface SafeCommand {
  readonly [passedTheGate]: true;
  /** For each joint a position, velocity or effort, as its mode says. */
  readonly values: Readonly<Float64Array>;
  /** The speed at which each position or velocity joint is being driven. 0 for an effort joint. */
  readonly velocities: Readonly<Float64Array>;
}

export interface DriverSpec {
  /** As the robot file names it: "mujoco", "feetech". */
  readonly type: string;
  /** A physical robot moves only when the operator arms it. */
  readonly physical: boolean;
  /** What every joint reports. The signals that it reports are the keys of `state.signals`. */
  readonly measures: readonly Quantity[];
  /** How soon something outside this process zeroes velocity and effort once commands cease. Null if nothing does. */
  readonly commandTimeoutSeconds: number | null;
  /** Set while nothing ties its zeros to those of the robot's model, so that a policy would misjudge every angle. */
  readonly uncalibrated?: boolean;
}

/** What the control loop tells a driver that reports on it. */
export interface LoopStatus {
  readonly gate: { readonly status: "disarmed" | "armed" | "stopped"; readonly atRest: boolean };
  readonly fault: { readonly message: string } | null;
  readonly timing: {
    summary(): { ticks: number; missedDeadlines: number; latenessUs: { p50: number; p99: number; max: number } };
  };
}

/**
 * Reads joint state and writes commands. It opens with output off, and never queues a command.
 * Calls do not overlap: where one returns a promise, wait for it. Trouble on the link never throws from `read` or
 * `write`: it shows as old stamps or as `state.fault`, so that the gate decides what follows.
 */
export interface Driver {
  readonly spec: DriverSpec;
  readonly state: RobotState;
  /** Set where the robot lives in a simulator's time, which the loop must then keep. */
  readonly clock?: Clock | undefined;

  /** Brings `state` up to date, well within a tick. What is new since the last call is stamped `nowSeconds`. */
  read(nowSeconds: number): void | Promise<void>;

  /** Makes `command` the goal, and only then turns output on, so that nothing snaps to an old goal. */
  enable(command: SafeCommand): Promise<void>;

  /** Sends `command` now or never. Does nothing while output is off. */
  write(command: SafeCommand): void | Promise<void>;

  /** Turns output off, even if another process turned it on. An arm that is not parked falls. */
  release(): Promise<void>;

  /** Where the robot can put itself back at its start. Call it with output off, and then arm afresh. */
  readonly reset?: (() => Promise<void>) | undefined;

  /** Called at the end of every tick. It must not wait. */
  show?(status: LoopStatus): void;

  /** Leaves position joints holding and the others at zero. Safe to call twice, and after a failure. */
  close(): Promise<void>;
}
