import type { Connect } from "../../adapters/serial/link.js";
import { openLink } from "../../adapters/serial/port.js";
import { idsOf, ServoBus } from "../../adapters/serial/servos/bus.js";
import { openServoDriver } from "../../adapters/serial/servos/driver.js";
import { parseBusSettings } from "../../adapters/serial/servos/settings.js";
import { turnTorqueOff } from "../../adapters/serial/servos/torque.js";
import type { DriverOptions } from "../config/driver-setup.js";
import type { Driver } from "../core/driver.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { servoSettingsOf } from "./servo-settings.js";

export async function openServos(robot: RobotFile, { report }: DriverOptions): Promise<Driver> {
  return openServoDriver(servoSettingsOf(robot), openLink, report);
}

/** Reads neither the model nor the calibration, since a robot that cannot be driven must still let go. */
export async function releaseServos(
  robot: RobotFile,
  _options: DriverOptions,
  connect: Connect = openLink,
): Promise<void> {
  const { family, port, baud, joints } = parseBusSettings(robot, [], Infinity);
  const link = await connect(port, baud);
  await turnTorqueOff(new ServoBus(link, family), idsOf(joints)).finally(() => link.close());
}
