import { type BusSettings, type HardStops, parseBusSettings } from "../../adapters/serial/servos/settings.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { checkJoints } from "../robot/model/fit.js";
import { readModel } from "../robot/model/read.js";
import { timingOf } from "../safety/defaults.js";

export function hardStopsOf({ modelPath, limits, joints }: RobotFile): HardStops {
  if (!modelPath) return [];
  const model = readModel(modelPath);
  checkJoints(limits, model, joints);
  return limits.joints.map(({ name }) => model.joints.find((joint) => joint.name === name)?.range ?? null);
}

export function servoSettingsOf(robot: RobotFile): BusSettings {
  return parseBusSettings(robot, hardStopsOf(robot), timingOf(robot.limits, null).staleSeconds);
}
