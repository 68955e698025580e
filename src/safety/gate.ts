import type { RobotState, SafeCommand } from "../core/driver.js";
import type { CollisionModel, Limits } from "../core/limits.js";
import type { Arming, Fault, LimitName, Rule, Verdict } from "./verdict.js";

export interface GateOptions {
  /** The driver's timeout, or else the one that the robot file names. Velocity and effort joints need one. */
  readonly commandTimeoutSeconds: number | null;
  readonly collisionModel?: CollisionModel;
}

/** Each tick, call exactly one of `step`, `miss` and `idle`, and send the verdict's command. */
export declare class Gate {
  /** Throws an InputError for missing or senseless limits, and for velocity or effort joints with no timeout. */
  constructor(limits: Limits, options: GateOptions);

  readonly limits: Limits;
  readonly status: "disarmed" | "armed" | "stopped";
  /** The first fault since arming. */
  readonly fault: Fault | null;
  /** The last command. */
  readonly command: SafeCommand;
  /** Whether every joint has finished braking. */
  readonly atRest: boolean;
  /** How the last `moveSlowly` or `park` is going. A stop or an obstacle ends it as "interrupted". */
  readonly move: "none" | "moving" | "arrived" | "interrupted";
  /** For each joint, the `Engaged` bits of the limits that changed its command this tick. */
  readonly engaged: Readonly<Uint16Array>;

  /** Arms, or re-arms after a stop, from the measured pose. To start a simulated episode, disarm and then arm. */
  arm(state: RobotState, nowSeconds: number): Arming;
  /** For when the driver's output has been turned off. */
  disarm(): void;
  /** Latches a stop from outside: an operator, a process signal, an uncaught error. */
  stop(reason: string, rule?: Rule): void;

  /** A tick with a wanted position, velocity or effort for each joint. Ends a slow move. */
  step(wanted: ArrayLike<unknown>, state: RobotState, nowSeconds: number): Verdict;
  /** A tick for which the policy had no command in time. The robot brakes, and too many latch a stop. */
  miss(state: RobotState, nowSeconds: number): Verdict;
  /** A tick on which nothing is wanted: the robot goes on with its slow move, or else brakes and holds. */
  idle(state: RobotState, nowSeconds: number): Verdict;

  /** Starts a slow move, which `idle` carries out. Only while armed. A joint given NaN stays where it is. */
  moveSlowly(pose: ArrayLike<number>): void;
  /** As `moveSlowly`, but for the operator: it also works while stopped, and may end resting on something. */
  park(pose: ArrayLike<number>): void;

  /** The next warning not yet taken, such as a joint getting hot. */
  takeWarning(): Fault | null;
  /** On how many ticks each limit has engaged, on any joint. */
  engagedCounts(): Record<LimitName, number>;

  /** Plain JSON, from which a gate with the same limits goes on bit for bit. */
  save(): SavedGate;
  restore(saved: SavedGate): void;
}

export interface SavedGate {
  readonly memory: string;
}
