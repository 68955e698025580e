import { z } from "zod";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { Config, filePath } from "../config/config.js";
import type { EnvironmentSource } from "../core/environment.js";
import { Random } from "../core/random.js";
import type { Reporter } from "../core/reporter.js";
import { createCollisionModel } from "../robot/model/collision.js";
import { checkJoints } from "../robot/model/fit.js";
import { parseModel, readModelFile } from "../robot/model/read.js";
import { plainModel } from "../robot/simulated/plain-model.js";
import { SimulatedEnvironment } from "../robot/simulation/environment.js";
import { parseRandomization, randomizeSchema } from "../robot/simulation/randomization.js";
import { Rig } from "../robot/simulation/rig.js";
import { parseRobotSource, type RobotSource } from "../robot/source.js";
import { composeTask } from "../robot/tasks/compose.js";
import { isTaskModule, loadTask, readTaskModule } from "../robot/tasks/load.js";
import { TaskState } from "../robot/tasks/state.js";
import { loadRobot } from "./drivers.js";
import type { Spread } from "./environments.js";

export type { RobotSource };

/** The robot's part of an experiment file. */
export const robotFields = {
  robot: filePath,
  task: z.union([filePath, z.looseObject({})]),
  randomize: randomizeSchema,
};

export interface RobotEnvironmentOptions extends Spread {
  readonly copies: number;
  readonly python?: string;
  readonly report?: Reporter;
  /** The task's module, if it is one, as the user named it. Stored code never runs. */
  readonly taskFile?: string;
}

/** Reads and checks the files that an experiment names. `taskFile` is set if the task is a module. */
export function resolveRobotSource(experiment: Config, report?: Reporter): { source: RobotSource; taskFile?: string } {
  const fields = experiment.parse(z.object(robotFields));
  const { limits: robot, modelPath, joints } = loadRobot(fields.robot);
  const modelFile = modelPath ? readModelFile(modelPath, report) : plainModel(robot);
  const model = parseModel(modelFile);
  checkJoints(robot, model, joints);
  const randomize = parseRandomization(experiment.at("randomize"), robot, model);
  const shared = { kind: "robot", version: 1, robot, model: modelFile, randomize } as const;

  if (typeof fields.task === "string" && isTaskModule(fields.task)) {
    return { source: { ...shared, task: readTaskModule(fields.task) }, taskFile: fields.task };
  }
  const definition = typeof fields.task === "string" ? Config.fromFile(fields.task) : experiment.at("task");
  // Built and tried here only for its errors, while they can still name a line.
  const task = composeTask(definition, robot, model);
  const state = new TaskState(task, robot);
  task.drawPose(state, new Random(0));
  task.drawGoals(state, new Random(0));
  return { source: { ...shared, task: { definition: definition.value } } };
}

export async function openRobotEnvironment(
  stored: EnvironmentSource,
  options: RobotEnvironmentOptions,
): Promise<SimulatedEnvironment> {
  const source = parseRobotSource(stored);
  const { robot, model, randomize } = source;
  const task = await loadTask(source, options.taskFile);
  const collisionModel = createCollisionModel(parseModel(model), robot);
  const rig = await Rig.open(robot, model, (scene) => openPhysics(scene, options), randomize.payload?.at);
  try {
    return new SimulatedEnvironment(`${robot.name}/${task.name}`, source, { rig, task, collisionModel, randomize });
  } catch (error) {
    await rig.physics.close();
    throw error;
  }
}
