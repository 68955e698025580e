import { constants, accessSync, copyFileSync, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Connect } from "../../adapters/serial/link.js";
import { openLink } from "../../adapters/serial/port.js";
import { idsOf, ServoBus } from "../../adapters/serial/servos/bus.js";
import {
  type Calibration,
  formatCalibration,
  formatLeRobotCalibration,
  isLeRobotFile,
  readCalibration,
  type ServoCalibration,
} from "../../adapters/serial/servos/calibration-file.js";
import { writeCalibration } from "../../adapters/serial/servos/eeprom.js";
import { takeInventory } from "../../adapters/serial/servos/inventory.js";
import { joinServos } from "../../adapters/serial/servos/servo-joint.js";
import type { BusSettings } from "../../adapters/serial/servos/settings.js";
import { degrees, Sweep } from "../../adapters/serial/servos/sweep.js";
import { InputError, ReinsError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import { type Ask, releaseWithLeave, watchWhile } from "./by-hand.js";
import { loadRobot } from "./drivers.js";
import { servoSettingsOf } from "./servo-settings.js";

export interface CalibrateOptions {
  /** The path of a robot file, or its contents. */
  readonly robot: string | object;
  readonly ask: Ask;
  /** A calibration file, ours or LeRobot's, to write into the servos in place of measuring. */
  readonly from?: string | undefined;
  /** Where to also write the result as a LeRobot file. */
  readonly lerobot?: string | undefined;
  readonly report?: Reporter | undefined;
  /** In place of opening the serial port. */
  readonly connect?: Connect | undefined;
}

export interface CalibrateResult {
  readonly file: string;
  readonly joints: Calibration;
}

async function measure(
  bus: ServoBus,
  { joints, family }: BusSettings,
  { ask, report }: CalibrateOptions,
): Promise<ServoCalibration[]> {
  const ids = idsOf(joints);
  const servos = await takeInventory(bus, ids);
  await ask("Hold the robot in its zero pose, in which every joint's angle is 0.");
  const zeros = await bus.read(family.registers.position, ids);
  const sweeps = joints.map((joint, at) => new Sweep(family, joint, servos[at], zeros[at]));

  let instruction = "Move each joint gently to both ends of its travel. Turn one that has no ends a full circle.";
  for (;;) {
    await watchWhile(ask(instruction), bus, ids, (readings) => sweeps.forEach((sweep, at) => sweep.add(readings[at])));
    const shortfalls = sweeps.flatMap(({ shortfall }) => shortfall ?? []);
    if (shortfalls.length === 0) break;
    instruction = `So far ${shortfalls.join(", and ")}. Move ${shortfalls.length > 1 ? "them" : "it"} to both ends.`;
  }
  const disagreements = sweeps.flatMap(({ disagreement }) => disagreement ?? []);
  if (disagreements.length > 0) {
    const causes = 'Check the pose, that both ends were reached, and whether the joint needs "reversed: true".';
    throw new ReinsError(`Nothing was changed, because ${disagreements.join(", and ")}. ${causes}`);
  }
  for (const { joint, travelRadians, turnsFreely, doubt } of sweeps) {
    report?.(`${joint.limits.name}: ${turnsFreely ? "turns freely" : `${degrees(travelRadians)} of travel`}`);
    if (doubt) report?.(`Warning: ${doubt}`);
  }
  return sweeps.map((sweep) => sweep.result());
}

function checkWritable(path: string): void {
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch {
    throw new InputError(`${path} cannot be written. Check that its folder exists, and is yours.`);
  }
}

function writeKeepingPrevious(path: string, text: string): void {
  if (existsSync(path)) copyFileSync(path, `${path}.previous`);
  writeFileSync(path, text);
}

/** Finds each joint's range and zero, with torque off, and stores them in the servos and in the robot's calibration file. */
export async function calibrate(options: CalibrateOptions): Promise<CalibrateResult> {
  const { ask, from, lerobot, report, connect = openLink } = options;
  const settings = servoSettingsOf(loadRobot(options.robot));
  const { calibrationPath: file, family, joints } = settings;
  const given = from === undefined ? undefined : readCalibration(from, settings);
  for (const path of [file, lerobot ?? file]) checkWritable(path);
  // LeRobot must still be able to read a file that the two share.
  const format = isLeRobotFile(file) ? formatLeRobotCalibration : formatCalibration;

  const bus = new ServoBus(await connect(settings.port, settings.baud), family);
  try {
    const ids = idsOf(await takeInventory(bus, idsOf(joints)));
    await releaseWithLeave(bus, ids, ask);
    const entries = given ?? (await measure(bus, settings, options));
    const calibration = Object.fromEntries(joints.map(({ limits }, at) => [limits.name, entries[at]]));
    // The files come first: if the servos then fail, the mismatch is refused, and `from` finishes the job.
    writeKeepingPrevious(file, format(calibration));
    if (lerobot !== undefined && resolve(lerobot) !== file)
      writeKeepingPrevious(lerobot, formatLeRobotCalibration(calibration));
    await writeCalibration(bus, entries);

    for (const joint of joinServos(settings, await takeInventory(bus, ids), readCalibration(file, settings))) {
      const shortfall = joint.shortfall();
      if (shortfall) report?.(`Warning: ${shortfall}`);
    }
    return { file, joints: calibration };
  } finally {
    await bus.link.close();
  }
}
