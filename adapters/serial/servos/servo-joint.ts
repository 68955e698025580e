import { InputError } from "../../../src/core/errors.js";
import type { JointLimits, Range } from "../../../src/core/limits.js";
import { clamp } from "../../../src/core/numbers.js";
import type { ServoCalibration } from "./calibration-file.js";
import { type Family, lastTick, middleTick, nearestTurn, radiansPerTick } from "./family.js";
import type { ServoInfo } from "./inventory.js";
import type { BusSettings, JointSettings } from "./settings.js";

const slackRadians = 0.02;

export function gripperOf(limits: JointLimits): Extract<JointLimits, { mode: "position" | "velocity" }>["gripper"] {
  return limits.mode === "effort" ? undefined : limits.gripper;
}

/** `isMirrored` is what a calibration asks for, which counts where the robot file does not say. */
export function signOf({ reversed }: JointSettings, isMirrored = false): 1 | -1 {
  return (reversed ?? isMirrored) ? -1 : 1;
}

/**
 * The tick at which a joint's angle is 0. Hard stops are found far more exactly than a pose is held by eye, so where
 * the model has them they decide: the middle of the travel is the middle of the model's range, and a gripper's shut
 * jaws are the model's.
 */
export function zeroTickOf(joint: JointSettings, sign: 1 | -1, calibration?: ServoCalibration): number {
  if (!calibration) return middleTick;
  const { range_min: min, range_max: max, zero } = calibration;
  const middle = (min + max) / 2;
  if (!joint.stops || max - min === lastTick) return zero ?? middle;
  const ticksPerRadian = sign / radiansPerTick;
  const [low, high] = joint.stops;
  const closes = gripperOf(joint.limits)?.closes;
  if (!closes) return middle - ((low + high) / 2) * ticksPerRadian;
  const shutTick = (closes === "low") === ticksPerRadian > 0 ? min : max;
  return shutTick - (closes === "low" ? low : high) * ticksPerRadian;
}

/** Converts between one joint's SI units and its servo's registers. */
export class ServoJoint {
  readonly id: number;
  readonly limits: JointLimits;
  /** The `mode` register's value while it is driven. */
  readonly modeCode: number;
  readonly countsTurns: boolean;
  /** The goals that the servo accepts. */
  readonly tickRange: Range;
  /** Rad/s per unit of the speed registers. */
  speedUnit: number;
  /** What a servo that counts turns adds to our ticks. */
  turnTicks = 0;
  readonly sign: 1 | -1;
  readonly #zeroTick: number;
  /** A reading is taken to be in the turn nearest to this. */
  #referenceTick: number;

  constructor(
    { modeCodes, multiTurn, speedUnit, mirrorBit }: Family,
    settings: JointSettings,
    readonly servo: ServoInfo,
    readonly calibration?: ServoCalibration,
  ) {
    const { mode, position } = (this.limits = settings.limits);
    this.id = settings.id;
    this.countsTurns = mode === "position" && multiTurn?.modeCodes.includes(servo.mode) === true;
    this.modeCode = this.countsTurns ? servo.mode : modeCodes[mode]!;
    const seamTick = multiTurn && !this.countsTurns ? servo.homingOffset : 0;
    this.tickRange = [Math.max(servo.minPosition, seamTick), Math.min(servo.maxPosition, lastTick + seamTick)];
    this.speedUnit = speedUnit(servo.options);
    // LeRobot's `drive_mode` for a Dynamixel tells that the servo mirrors itself, which must not be done twice.
    this.sign = signOf(settings, calibration?.drive_mode === 1 && !(servo.options & mirrorBit));
    this.#zeroTick = zeroTickOf(settings, this.sign, calibration);
    this.#referenceTick = this.tickAt(position === "continuous" ? 0 : (position[0] + position[1]) / 2);
  }

  get label(): string {
    return `"${this.limits.name}" (id ${this.id})`;
  }

  tickAt(angle: number): number {
    return this.#zeroTick + (this.sign * angle) / radiansPerTick;
  }

  angleAt(tick: number): number {
    return this.sign * (tick - this.#zeroTick) * radiansPerTick;
  }

  /** The angles that the servo can be sent to. */
  get reach(): Range {
    const [first, last] = this.tickRange.map((tick) => this.angleAt(tick));
    return first < last ? [first, last] : [last, first];
  }

  /** Says so if the robot file allows positions that the servo will not go to. */
  shortfall(): string | null {
    const { mode, position } = this.limits;
    if (mode !== "position" || position === "continuous") return null;
    const [low, high] = this.reach;
    if (low <= position[0] + slackRadians && high >= position[1] - slackRadians) return null;
    const remedy = "Narrow its position in the robot file, or run `reins calibrate`.";
    return `${this.label} only reaches ${low.toFixed(2)} to ${high.toFixed(2)} rad, short of its limits. ${remedy}`;
  }

  /** The angle for a reading. A joint that may turn further than once is followed from reading to reading. */
  followAngle(reading: number): number {
    const tick = nearestTurn(reading, this.#referenceTick);
    if (this.limits.mode !== "position") this.#referenceTick = tick;
    return this.angleAt(tick);
  }

  speedAt(reading: number): number {
    return this.sign * reading * this.speedUnit;
  }

  loadAt(reading: number): number {
    return clamp((this.sign * reading) / (this.servo.model.stallLoad ?? NaN), -1, 1);
  }

  /** The goal register's value for a command. */
  goalFor(command: number): number {
    const { model, topSpeed, topCurrent } = this.servo;
    switch (this.limits.mode) {
      case "position":
        return clamp(Math.round(this.tickAt(command)), this.tickRange[0], this.tickRange[1]) + this.turnTicks;
      case "velocity":
        return clamp(Math.round((this.sign * command) / this.speedUnit), -topSpeed, topSpeed);
      case "effort":
        return clamp(
          Math.trunc((this.sign * command * model.stallLoad!) / model.stallTorque!),
          -topCurrent,
          topCurrent,
        );
    }
  }
}

/** How a servo's registers differ from a calibration, or null if they do not. */
function calibrationMismatch(family: Family, servo: ServoInfo, calibration: ServoCalibration): string | null {
  const expected = `offset ${calibration.homing_offset}, range ${calibration.range_min} to ${calibration.range_max}`;
  const found = `offset ${offsetInForce(family, servo)}, range ${servo.minPosition} to ${servo.maxPosition}`;
  return expected === found ? null : `the file has ${expected}, but servo ${servo.id} has ${found}`;
}

export function offsetInForce({ multiTurn, modeCodes }: Family, { mode, homingOffset }: ServoInfo): number {
  const isIgnored = multiTurn && mode === modeCodes.position && Math.abs(homingOffset) > multiTurn.plainOffsetLimit;
  return isIgnored ? 0 : homingOffset;
}

/** Pairs the robot file's joints with the servos that were found, and refuses what does not fit. */
export function joinServos(
  { family, joints, calibrationPath }: BusSettings,
  servos: readonly ServoInfo[],
  calibration: readonly ServoCalibration[] | undefined,
): ServoJoint[] {
  const mismatches = (calibration ?? []).flatMap((entry, at) => {
    const mismatch = calibrationMismatch(family, servos[at], entry);
    return mismatch ? [`  ${joints[at].limits.name}: ${mismatch}`] : [];
  });
  if (mismatches.length > 0) {
    const remedy = "It may be another arm's. Name the right file, or run `reins calibrate`.";
    throw new InputError([`${calibrationPath} does not match these servos:`, ...mismatches, remedy].join("\n"));
  }
  return joints.map((joint, at) => {
    const { model } = servos[at];
    if (joint.limits.mode === "effort" && !model.stallTorque) {
      throw joint.config.at("mode").error(`servo ${joint.id} is a ${model.name}, whose current Reins cannot control.`);
    }
    return new ServoJoint(family, joint, servos[at], calibration?.[at]);
  });
}
