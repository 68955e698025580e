import { openLink } from "../../adapters/serial/port.js";
import { openServoDriver } from "../../adapters/serial/servos/driver.js";
import type { DriverOptions } from "../config/driver-setup.js";
import type { Driver } from "../core/driver.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { servoSettingsOf } from "./servo-settings.js";

export async function openServos(robot: RobotFile, { report }: DriverOptions): Promise<Driver> {
  return openServoDriver(servoSettingsOf(robot), openLink, report);
}
