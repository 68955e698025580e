import { clamp } from "../../../src/core/numbers.js";
import { deriveSeed } from "../../../src/core/random.js";
import type { Calibration, ServoCalibration } from "../servos/calibration-file.js";
import { type Family, lastTick, middleTick, radiansPerTick, ticksPerTurn } from "../servos/family.js";
import { signOf } from "../servos/servo-joint.js";
import type { JointSettings } from "../servos/settings.js";
import { VirtualBus } from "./bus.js";
import type { Mechanism } from "./mechanism.js";
import { VirtualServo } from "./servo.js";

export interface VirtualRobotOptions {
  readonly baud?: number | undefined;
  readonly seed?: number | undefined;
  /** As just assembled: each horn is on at some angle, and the servos hold no calibration. */
  readonly uncalibrated?: boolean | undefined;
}

/** What calibrating a joint would find, if its horn had been put on with the zero as near to 2048 as its stops allow. */
function idealCalibration(joint: JointSettings): Required<ServoCalibration> {
  const wholeTurn = {
    id: joint.id,
    drive_mode: 0,
    homing_offset: 0,
    range_min: 0,
    range_max: lastTick,
    zero: middleTick,
  } as const;
  if (!joint.stops) return wholeTurn;
  const ends = joint.stops.map((angle) => Math.round((signOf(joint) * angle) / radiansPerTick));
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  if (high - low >= lastTick) return wholeTurn;
  const zero = clamp(middleTick, -low, lastTick - high);
  return { ...wholeTurn, range_min: zero + low, range_max: zero + high, zero };
}

/** A bus with one virtual servo on each shaft of a mechanism. */
export class VirtualRobot {
  readonly bus: VirtualBus;
  /** What its servos hold, unless it was made uncalibrated. */
  readonly calibration: Calibration;

  constructor(
    family: Family,
    readonly joints: readonly JointSettings[],
    readonly mechanism: Mechanism,
    { baud = 1_000_000, seed = 0, uncalibrated }: VirtualRobotOptions = {},
  ) {
    this.calibration = Object.fromEntries(joints.map((joint) => [joint.limits.name, idealCalibration(joint)]));
    const servos = joints.map((joint, index) => {
      const { id, range_min, range_max, zero } = idealCalibration(joint);
      const range = uncalibrated ? {} : { minPosition: range_min, maxPosition: range_max };
      const zeroCount = uncalibrated ? deriveSeed(seed, "horn", id) % ticksPerTurn : zero;
      const registers = { id, baud: family.baudCodes.get(baud), ...range };
      return new VirtualServo(family, mechanism.shafts[index], registers, { zeroCount, sign: signOf(joint) });
    });
    this.bus = new VirtualBus(family, servos, { baud, seed });
  }

  advance(seconds: number): void | Promise<void> {
    for (const servo of this.bus.servos) servo.advance(seconds);
    return this.mechanism.advance(seconds);
  }
}
