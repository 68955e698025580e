import { openPhysics } from "../../adapters/mujoco/index.js";
import type { Driver } from "../core/driver.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { readModelFile } from "../robot/model/read.js";
import { plainModel } from "../robot/simulated/plain-model.js";
import { SimulatedDriver, startingPose } from "../robot/simulated/simulated-driver.js";
import { Rig } from "../robot/simulation/rig.js";
import type { OpenOptions } from "./drivers.js";

export async function openMujocoDriver(robot: RobotFile, { python, report }: OpenOptions): Promise<Driver> {
  const model = robot.modelPath ? readModelFile(robot.modelPath) : plainModel(robot.limits);
  const rig = await Rig.open(robot.limits, model, (scene) => openPhysics(scene, { copies: 1, python, report }));
  try {
    return await SimulatedDriver.open(rig, startingPose(robot.limits));
  } catch (error) {
    await rig.physics.close();
    throw error;
  }
}
