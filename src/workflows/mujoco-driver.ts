import type { Driver } from "../core/driver.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import type { OpenOptions } from "./drivers.js";

export declare function openMujocoDriver(robot: RobotFile, options: OpenOptions): Promise<Driver>;
