import type { JointMode, Range } from "../../../src/core/limits.js";
import type { Codec } from "./codec.js";
import type { Register } from "./register.js";

export const ticksPerTurn = 4096;
export const lastTick = ticksPerTurn - 1;
export const middleTick = ticksPerTurn / 2;
/** Feetech keeps a homing offset in 11 bits and a sign, and half a turn either way is all that is needed. */
export const largestOffset = middleTick - 1;
export const radiansPerTick = (2 * Math.PI) / ticksPerTurn;

/** The same angle, as a tick from 0 to 4095. */
export function withinTurn(ticks: number): number {
  return ticks - ticksPerTurn * Math.floor(ticks / ticksPerTurn);
}

/** The same angle, as the tick nearest to `reference`. This is how readings are followed across the 4095/0 seam. */
export function nearestTurn(ticks: number, reference: number): number {
  return ticks + ticksPerTurn * Math.round((reference - ticks) / ticksPerTurn);
}

export interface ServoModel {
  readonly name: string;
  /** The widest supply that any variant of it takes. */
  readonly volts: Range;
  /** What the load register reads at stall. Null if it is not known. */
  readonly stallLoad: number | null;
  /** In N m. Only for a model that measures and controls its current. */
  readonly stallTorque?: number;
}

export type Trouble = "voltage" | "encoder" | "heat" | "current" | "overload";

type CommonRegister =
  | "model"
  | "id"
  | "baud"
  | "mode"
  | "options"
  | "minPosition"
  | "maxPosition"
  | "homingOffset"
  | "torque"
  | "topEffort"
  | "effortLimit"
  | "speedLimit"
  | "accelerationLimit"
  | "goalPosition"
  | "goalVelocity"
  | "position"
  | "velocity"
  | "load"
  | "voltage"
  | "temperature"
  | "moving"
  | "troubles";

/** Registers that only one family has. */
type OwnRegister = "lock" | "returnDelay" | "watchdog" | "goalCurrent" | "topSpeed" | "topCurrent";

export type Registers = Readonly<Record<CommonRegister, Register> & Partial<Record<OwnRegister, Register>>>;

/** All that differs between the makers' servos, as data. */
export interface Family {
  readonly name: "feetech" | "dynamixel";
  readonly codec: Codec;
  readonly registers: Registers;
  readonly highestId: number;
  /** Each baud rate with its code, the likeliest first. */
  readonly baudCodes: ReadonlyMap<number, number>;
  readonly factoryBaud: number;
  readonly modeCodes: Readonly<Partial<Record<JointMode, number>>>;
  /** The bits of the `options` register that must be set, and clear, for the other registers to mean what we take them to. */
  readonly options: { readonly set: number; readonly clear: number };
  /** The bit of `options` with which a servo counts the other way by itself. 0 if it has none. */
  readonly mirrorBit: number;
  /** The `effortLimit` that leaves effort uncapped. */
  readonly fullEffort: number;
  /** A reading is the encoder's count plus this times the homing offset. */
  readonly offsetSign: 1 | -1;
  /** The largest homing offset, either way. */
  readonly offsetLimit: number;
  /**
   * Position modes that count whole turns, where the plain one cannot cross the encoder's seam and ignores an offset
   * beyond `plainOffsetLimit`.
   */
  readonly multiTurn: { readonly modeCodes: readonly number[]; readonly plainOffsetLimit: number } | null;
  /** In rad/s, more than any model reaches. */
  readonly impossibleSpeed: number;
  /** The bits of the `troubles` register. */
  readonly troubleBits: Readonly<Record<Trouble, number>>;
  /** The bit of a reply's status that says to read `troubles`. Null where the status is a copy of it. */
  readonly alertBit: number | null;
  /** Rad/s per unit of the speed registers. */
  readonly speedUnit: (options: number) => number;
  /** Null for a model whose registers are laid out otherwise. */
  modelOf(number: number): ServoModel | null;
}

/** The register that a joint in this mode is commanded through. */
export function goalRegister({ registers }: Family, mode: JointMode): Register {
  if (mode === "effort") return registers.goalCurrent!;
  return mode === "position" ? registers.goalPosition : registers.goalVelocity;
}

export const watchdogUnitSeconds = 0.02;
export const watchdogTripped = 0xff;
export const voltsPerUnit = 0.1;
