import { clamp } from "../../../src/core/numbers.js";
import type { ServoCalibration } from "./calibration-file.js";
import { type Family, largestOffset, lastTick, middleTick, nearestTurn, radiansPerTick, withinTurn } from "./family.js";
import type { ServoInfo } from "./inventory.js";
import { gripperOf, offsetInForce, signOf, zeroTickOf } from "./servo-joint.js";
import type { JointSettings } from "./settings.js";

/** Travel this close to a whole turn leaves no room for the seam. */
const wholeTurnTicks = lastTick - 8;
const leastTravelRadians = 0.1;
/** How much of the model's travel a sweep must cover. Only a gripper's shut end matters. */
const leastShare = { joint: 0.93, gripper: 0.5 };
const noticeableRadians = 0.02;
/** How far a pose that is held by eye may be from the zero that the hard stops give. */
const largestPoseErrorRadians = 0.35;

export function degrees(radians: number): string {
  return `${Math.round((radians * 180) / Math.PI)}°`;
}

/** One joint's travel as a person moves it, followed in encoder counts across the 4095/0 seam. */
export class Sweep {
  readonly #family: Family;
  readonly #driveMode: 0 | 1;
  readonly #offset: number;
  readonly #zero: number;
  #latest: number;
  #low: number;
  #high: number;

  /** `zeroReading` is the servo's reading in the zero pose. */
  constructor(
    family: Family,
    readonly joint: JointSettings,
    servo: ServoInfo,
    zeroReading: number,
  ) {
    this.#family = family;
    // LeRobot refuses a file whose `drive_mode` differs from that register, in a servo that has one.
    this.#driveMode = (family.mirrorBit ? servo.options & family.mirrorBit : joint.reversed) ? 1 : 0;
    this.#offset = family.offsetSign * offsetInForce(family, servo);
    this.#zero = this.#latest = this.#low = this.#high = withinTurn(zeroReading - this.#offset);
  }

  /** Readings must come less than half a turn apart. */
  add(reading: number): void {
    this.#latest = nearestTurn(reading - this.#offset, this.#latest);
    this.#low = Math.min(this.#low, this.#latest);
    this.#high = Math.max(this.#high, this.#latest);
  }

  get travelRadians(): number {
    return (this.#high - this.#low) * radiansPerTick;
  }

  get turnsFreely(): boolean {
    return this.joint.limits.position === "continuous" || this.#high - this.#low >= wholeTurnTicks;
  }

  /** Says so if the joint has yet to be moved far enough. */
  get shortfall(): string | null {
    const { stops, limits } = this.joint;
    const expected = stops ? Math.min(stops[1] - stops[0], 2 * Math.PI) : 0;
    const least = Math.max(leastTravelRadians, expected * leastShare[gripperOf(limits) ? "gripper" : "joint"]);
    if (this.turnsFreely || this.travelRadians >= least) return null;
    return `"${limits.name}" moved ${degrees(this.travelRadians)}${stops ? ` of the model's ${degrees(expected)}` : ""}`;
  }

  /** Says so if the travel is short enough to put the zero, which lies midway, noticeably off. */
  get doubt(): string | null {
    const { stops, limits } = this.joint;
    if (!stops || this.turnsFreely || gripperOf(limits)) return null;
    const error = (stops[1] - stops[0] - this.travelRadians) / 2;
    if (error < noticeableRadians) return null;
    const remedy = "If the table or the robot itself was in the way, calibrate again.";
    return `"${limits.name}" moved less than the model's ${degrees(stops[1] - stops[0])}, so its zero may be ${degrees(error)} off. ${remedy}`;
  }

  /** Says so if the hard stops and the pose disagree about where zero is. */
  get disagreement(): string | null {
    const result = this.result();
    const error = Math.abs(zeroTickOf(this.joint, signOf(this.joint), result) - result.zero) * radiansPerTick;
    if (error <= largestPoseErrorRadians) return null;
    return `the zero pose of "${this.joint.limits.name}" is ${degrees(error)} from the zero that its hard stops give`;
  }

  /** The middle of the travel comes to read 2048, which puts the seam as far from it as can be. */
  result(): Required<ServoCalibration> {
    const middle = this.turnsFreely ? this.#zero : Math.round((this.#low + this.#high) / 2);
    const shift = clamp(nearestTurn(middleTick - middle, 0), -largestOffset, largestOffset);
    const reading = (count: number): number => withinTurn(count + shift);
    return {
      id: this.joint.id,
      drive_mode: this.#driveMode,
      homing_offset: this.#family.offsetSign * shift || 0,
      range_min: this.turnsFreely ? 0 : reading(this.#low),
      range_max: this.turnsFreely ? lastTick : reading(this.#high),
      zero: reading(this.#zero),
    };
  }
}
