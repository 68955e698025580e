import type { Driver } from "../../core/driver.js";
import type { EnvironmentSpec } from "../../core/environment.js";
import type { Space } from "../../core/spaces.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import { JointEnvironment } from "../../robot/loop/joint-environment.js";
import type { LoopParts } from "../../robot/loop/loop.js";
import { keys, suffixes } from "../../store/datasets/lerobot-layout.js";
import { RowMaker } from "../../store/datasets/lerobot-rows.js";
import { closingOnError, connect } from "../connect.js";
import { connectTask, type TaskOptions, type Trained } from "../connect-task.js";
import { loadRobot } from "../drivers.js";
import { liveEnvironmentOf } from "../live-robot.js";
import { type CameraPlan, planCameras } from "../recording/camera-plans.js";
import type { LeRobotValue, Served } from "./calls.js";
import { ServedRobot } from "./served-robot.js";

/** Asks the dataset export, so that a policy trained on an export sees the same numbers here. */
function leRobotOf({ limits: robot }: RobotFile, driver: Driver, spec: EnvironmentSpec): Served["lerobot"] {
  const header = {
    robot,
    measures: driver.spec.measures,
    signals: {},
    cameras: [],
    source: "",
    task: "",
    startedAtMs: 0,
  };
  const { robotType, features, notes } = new RowMaker([header]);
  const valuesOf = (key: string, { names }: Space): LeRobotValue[] =>
    (features.find(({ name }) => name === key)?.names ?? []).map((name) => {
      const { zero, step } = notes.joints[name.slice(0, name.lastIndexOf("."))];
      return { name, index: names.indexOf(name), zero, step };
    });
  return { robotType, state: valuesOf(keys.state, spec.observation), action: valuesOf(keys.action, spec.action) };
}

/** Connects to a robot, with output off, for a task or for none. */
export async function openServedRobot(
  trained: Trained | null,
  options: TaskOptions,
): Promise<{ served: ServedRobot; cameras: CameraPlan[] }> {
  const { report = () => {}, python } = options;
  const connected = trained && (await connectTask(trained, options));
  const robot = connected?.robot ?? loadRobot(options.robot);
  const parts: LoopParts = connected?.parts ?? (await connect(robot, options));
  const { driver } = parts;
  const cameras = await closingOnError(driver, () => planCameras(robot, driver, python));
  const rehearses = driver.spec.physical && !parts.mayMove;

  if (connected) {
    const name = `${robot.limits.name}/${connected.live.task.name}`;
    const live = liveEnvironmentOf({ name, source: trained.source }, connected, true);
    live.isPatient = true;
    return { served: new ServedRobot(live, { rehearses }, report), cameras };
  }
  const joints = new JointEnvironment(robot.limits, parts, (joint, quantity) => `${joint}.${suffixes[quantity]}`);
  const lerobot = leRobotOf(robot, driver, joints.spec);
  return { served: new ServedRobot(joints, { rehearses, lerobot }, report), cameras };
}
