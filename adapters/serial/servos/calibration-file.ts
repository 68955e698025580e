import { existsSync } from "node:fs";
import { z } from "zod";
import { Config } from "../../../src/config/config.js";
import { InputError } from "../../../src/core/errors.js";
import { lastTick } from "./family.js";
import type { BusSettings } from "./settings.js";

const formatVersion = 1;
const tick = z.int().min(0).max(lastTick);

// The five integers of a LeRobot file, under its names. Ticks are as the servo reads them, with the offset applied.
export const servoSchema = z
  .strictObject({
    id: z.int(),
    drive_mode: z.literal([0, 1]),
    homing_offset: z.int(),
    range_min: tick,
    range_max: tick,
    /** The reading in the zero pose, which only our own files have. */
    zero: tick.optional(),
  })
  .refine(({ range_min, range_max }) => range_min < range_max, "expected range_min below range_max.");

export type ServoCalibration = z.output<typeof servoSchema>;

/** By joint name. */
export type Calibration = Readonly<Record<string, ServoCalibration>>;

function isOurs(file: Config): boolean {
  return typeof file.at("version").value === "number";
}

/** Reads a file of ours or of LeRobot's, and gives each joint's entry. */
export function readCalibration(path: string, { family, joints }: BusSettings): ServoCalibration[] {
  if (!existsSync(path)) throw new InputError(`${path}: there is no such calibration. \`reins calibrate\` writes it.`);
  const file = Config.fromFile(path);
  const version = file.at("version");
  if (isOurs(file) && version.value !== formatVersion) {
    throw version.error(`this Reins reads version ${formatVersion}, not ${version.value as number}. Update Reins.`);
  }
  if (isOurs(file)) file.parse(z.strictObject({ version: z.unknown(), joints: z.unknown() }));
  const block = isOurs(file) ? file.at("joints") : file;
  const calibration = block.parse(z.record(z.string(), servoSchema));
  return joints.map(({ limits: { name }, id }) => {
    if (!Object.hasOwn(calibration, name)) {
      throw block.error(`joint "${name}" is missing; found ${Object.keys(calibration).join(", ") || "none"}.`);
    }
    const found = calibration[name].id;
    if (found !== id) throw block.at(name, "id").error(`it is ${found} here, but ${id} in the robot file.`);
    const offset = calibration[name].homing_offset;
    if (Math.abs(offset) > family.offsetLimit) {
      throw block
        .at(name, "homing_offset")
        .error(`a ${family.name} servo takes ±${family.offsetLimit}, not ${offset}.`);
    }
    return calibration[name];
  });
}

/** A robot's calibration, or undefined if it has none. */
export function findCalibration(settings: BusSettings): ServoCalibration[] | undefined {
  const { calibrationPath, needsCalibration } = settings;
  return needsCalibration || existsSync(calibrationPath) ? readCalibration(calibrationPath, settings) : undefined;
}

export function isLeRobotFile(path: string): boolean {
  return existsSync(path) && !isOurs(Config.fromFile(path));
}

export function formatCalibration(joints: Calibration): string {
  return `${JSON.stringify({ version: formatVersion, joints }, null, 2)}\n`;
}

export function formatLeRobotCalibration(joints: Calibration): string {
  const entries = Object.entries(joints).map(([name, { zero: _zero, ...servo }]) => [name, servo]);
  return `${JSON.stringify(Object.fromEntries(entries), null, 4)}\n`;
}
