import { type Config, filePath } from "../../config/config.js";
import type { DriverSetup } from "../../config/driver-setup.js";
import { type CameraSettings, camerasSchema } from "./cameras.js";
import { parseDescription, type RobotDescription } from "./description.js";
import { likeliestTopSpeed, refuseBareDegrees, refuseBareSpeed } from "./joint.js";

export interface RobotFile extends DriverSetup {
  readonly limits: RobotDescription;
  /** The absolute path of its MJCF or URDF. */
  readonly modelPath: string | undefined;
  readonly cameras: Readonly<Record<string, CameraSettings>>;
  /** The whole file, for errors that name a line. */
  readonly config: Config;
}

/** `driverJointKeys` are the per-joint keys of every driver, since the same joints serve them all. */
export function parseRobotFile(config: Config, driverJointKeys: readonly string[]): RobotFile {
  const limits = parseDescription(config, driverJointKeys);
  const joints = limits.joints.map((_, at) => config.at("joints", at));
  joints.forEach((joint, at) => refuseBareDegrees(joint, limits.joints[at]));
  refuseBareSpeed(config.at("base", "angularVelocity"), likeliestTopSpeed, "no base turns so fast");
  const modelPath = config.at("model").parse(filePath.optional());
  const cameras = config.at("cameras").parse(camerasSchema);
  return { limits, joints, driver: config.at("driver"), modelPath, cameras, config };
}
