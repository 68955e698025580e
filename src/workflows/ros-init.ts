import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { namespaceSchema, urlSchema } from "../../adapters/ros/settings.js";
import { Config } from "../config/config.js";
import { InputError, messageOf } from "../core/errors.js";
import { type InitOptions, type InitResult, initRobot, isLimitsFile } from "./init.js";

export interface RosInitOptions extends Pick<InitOptions, "out" | "report"> {
  /** Picks one robot where there are several. */
  readonly namespace?: string | undefined;
  /** Limits files, and a model to use in place of the robot's own description. */
  readonly files?: readonly string[] | undefined;
}

/** Drafts a robot file and a first experiment from the ROS system behind a rosbridge. It only reads. */
export async function initRosRobot(url: string, options: RosInitOptions = {}): Promise<InitResult> {
  const { out = ".", files = [], namespace, report } = options;
  const { discoverRobot } = await import("../../adapters/ros/discover.js");
  const { urdf, ...found } = await discoverRobot(
    Config.fromObject(url, "--ros").parse(urlSchema),
    namespace === undefined ? undefined : Config.fromObject(namespace, "--namespace").parse(namespaceSchema),
    report,
  );
  const init = (all: readonly string[]): Promise<InitResult> => initRobot(all, { ...found, out, report });
  if (!files.every(isLimitsFile)) return init(files);
  if (!urdf) throw new InputError("The robot has no robot_description. Give its URDF or MJCF file as well.");

  const path = join(out, "robot.urdf");
  if (existsSync(path)) throw new InputError(`${path} already exists. Name it, or give another folder with --out.`);
  try {
    await mkdir(out, { recursive: true });
    await writeFile(path, urdf, { flag: "wx" });
  } catch (error) {
    throw new InputError(`${out}: cannot be written to: ${messageOf(error)}.`);
  }
  return init([path, ...files]).catch(async (error: unknown) => {
    await rm(path);
    throw error;
  });
}
