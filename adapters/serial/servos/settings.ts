import { z } from "zod";
import { type Config, filePath } from "../../../src/config/config.js";
import type { DriverSetup } from "../../../src/config/driver-setup.js";
import type { JointLimits, Range } from "../../../src/core/limits.js";
import { watchdogSchema } from "../timing.js";
import { dynamixel } from "./dynamixel.js";
import { type Family, watchdogUnitSeconds } from "./family.js";
import { feetech } from "./feetech.js";

export const families = { feetech, dynamixel } as const;

/** For each joint, where the robot's model puts its hard stops. Null where it has none, or there is no model. */
export type HardStops = readonly (Range | null)[];

export interface JointSettings {
  readonly limits: JointLimits;
  readonly config: Config;
  readonly id: number;
  /** Whether the joint's angle falls as the servo's ticks rise. Undefined if the file does not say. */
  readonly reversed: boolean | undefined;
  readonly stops: Range | null;
}

/** What a robot file says about a bus of servos. */
export interface BusSettings {
  readonly family: Family;
  readonly port: string;
  readonly baud: number;
  /** The file that the robot file names, or else NAME.calibration.json beside it. */
  readonly calibrationPath: string;
  /** Whether the robot file names it, in which case it must exist. */
  readonly needsCalibration: boolean;
  /** Null if the servos have no watchdog. */
  readonly watchdogSeconds: number | null;
  readonly rate: number;
  readonly staleSeconds: number;
  readonly joints: readonly JointSettings[];
}

/** A sync write to this many still fits the shortest packet limit of either maker. */
const mostServos = 64;
const longestWatchdogSeconds = 127 * watchdogUnitSeconds;

function toWholeUnits(seconds: number): number {
  return Math.round(seconds / watchdogUnitSeconds) * watchdogUnitSeconds;
}

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function servoJointSchema(family: Family) {
  return z.object({ id: z.int().min(0).max(family.highestId), reversed: z.boolean().optional() });
}

export function parseJoints({ limits, joints }: DriverSetup, family: Family, stops: HardStops): JointSettings[] {
  if (joints.length > mostServos) throw joints[mostServos].error(`one bus takes at most ${mostServos} servos.`);
  const schema = servoJointSchema(family);
  const owners = new Map<number, string>();
  return limits.joints.map((joint, index) => {
    const config = joints[index];
    const { id, reversed } = config.parse(schema);
    if (owners.has(id)) throw config.at("id").error(`"${owners.get(id)}" also has id ${id}. Give each servo its own.`);
    owners.set(id, joint.name);
    if (joint.unit !== "rad") throw config.at("unit").error("a servo turns, so its joint must be in rad.");
    if (family.modeCodes[joint.mode] === undefined) {
      throw config.at("mode").error(`a ${family.name} servo has no ${joint.mode} mode.`);
    }
    if (
      joint.mode === "position" &&
      (joint.position === "continuous" || joint.position[1] - joint.position[0] > 2 * Math.PI)
    ) {
      throw config.at("position").error('a servo holds positions within one turn. For a wheel, add "mode: velocity".');
    }
    if (joint.velocity > family.impossibleSpeed) {
      const problem = `it is ${joint.velocity}, but the unit is rad/s and no ${family.name} servo is that fast.`;
      throw config.at("velocity").error(`${problem} For degrees, write "${joint.velocity} deg/s".`);
    }
    return { limits: joint, config, id, reversed, stops: stops[index] ?? null };
  });
}

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function busSchema(family: Family, { name, rate }: Pick<DriverSetup["limits"], "name" | "rate">) {
  const common = z.strictObject({
    type: z.string(),
    port: filePath,
    baud: z.literal([...family.baudCodes.keys()]).default(family.factoryBaud),
    calibration: filePath.prefault(`${name.replaceAll(/[^\p{L}\p{N}_-]/gu, "_")}.calibration.json`),
  });
  const watchdog = family.registers.watchdog
    ? watchdogSchema(rate, longestWatchdogSeconds).transform(toWholeUnits)
    : z.null("these servos have no watchdog.").default(null);
  return common.extend({ watchdog });
}

export function parseBusSettings(setup: DriverSetup, stops: HardStops, staleSeconds: number): BusSettings {
  const { rate } = setup.limits;
  const family = families[setup.driver.at("type").parse(z.enum(["feetech", "dynamixel"]))];
  const { port, baud, calibration, watchdog: watchdogSeconds } = setup.driver.parse(busSchema(family, setup.limits));
  const joints = parseJoints(setup, family, stops);
  const needsCalibration = setup.driver.at("calibration").value !== undefined;
  return {
    family,
    port,
    baud,
    calibrationPath: calibration,
    needsCalibration,
    watchdogSeconds,
    rate,
    staleSeconds,
    joints,
  };
}
