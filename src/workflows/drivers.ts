import { z } from "zod";
import { settingsSchema as rosSchema } from "../../adapters/ros/settings.js";
import { boardSchema } from "../../adapters/serial/board/settings.js";
import type { Family } from "../../adapters/serial/servos/family.js";
import { busSchema, families } from "../../adapters/serial/servos/settings.js";
import { Config } from "../config/config.js";
import type { DriverOptions } from "../config/driver-setup.js";
import { suggest } from "../config/nearest.js";
import type { Driver } from "../core/driver.js";
import { parseRobotFile, type RobotFile } from "../robot/description/robot-file.js";

export interface OpenOptions extends DriverOptions {
  /** The user's own interpreter, for the simulator. */
  readonly python?: string | undefined;
}

interface DriverEntry {
  /** The keys that this driver reads from a joint's block. */
  readonly jointKeys: readonly string[];
  /** Of its `driver:` block. With it, editors know the keys, and every command refuses a misspelt one. */
  schema?(robot: Pick<RobotFile["limits"], "name" | "rate">): z.ZodObject;
  load(): Promise<(robot: RobotFile, options: OpenOptions) => Promise<Driver>>;
  /** For `reins release`, where opening the driver would ask more of the robot than turning it off needs. */
  loadRelease?(): Promise<(robot: RobotFile, options: OpenOptions) => Promise<void>>;
}

const servos = (family: Family): DriverEntry => ({
  jointKeys: ["reversed"],
  schema: (robot) => busSchema(family, robot),
  load: async () => (await import("./servo-driver.js")).openServos,
  loadRelease: async () => (await import("./servo-driver.js")).releaseServos,
});

export const drivers: Record<string, DriverEntry> = {
  mujoco: {
    jointKeys: [],
    schema: () => z.strictObject({ type: z.string() }),
    load: async () => (await import("./mujoco-driver.js")).openMujocoDriver,
  },
  ros: {
    jointKeys: [],
    schema: () => rosSchema(""),
    load: async () => (await import("../../adapters/ros/exclusive.js")).openExclusiveRosDriver,
    loadRelease: async () => (await import("../../adapters/ros/exclusive.js")).releaseRos,
  },
  feetech: servos(families.feetech),
  dynamixel: servos(families.dynamixel),
  board: {
    jointKeys: ["channel", "reversed"],
    schema: ({ rate }) => boardSchema(rate),
    load: async () => (await import("../../adapters/serial/board/driver.js")).openBoard,
  },
};

/** Reads a robot file, given its path or its contents as an object. Connects to nothing. */
export function loadRobot(robot: string | object): RobotFile {
  const config = typeof robot === "string" ? Config.fromFile(robot) : Config.fromObject(robot, "robot");
  const file = parseRobotFile(config, ["id", ...Object.values(drivers).flatMap(({ jointKeys }) => jointKeys)]);
  // The rest waits until connecting: a robot is trained before it is wired up, and a program may bring its own driver.
  const schema = drivers[String(file.driver.at("type").value)]?.schema?.(file.limits);
  if (schema) file.driver.refuseUnknownKeys(schema);
  return file;
}

function entryOf(robot: RobotFile): DriverEntry {
  const { type } = robot.driver.parse(z.object({ type: z.string() }));
  if (!Object.hasOwn(drivers, type)) {
    throw robot.driver.at("type").error(`there is no driver "${type}". ${suggest(type, Object.keys(drivers))}`);
  }
  return drivers[type];
}

/** Connects to the robot through the adapter that its file names, with output off. */
export async function openDriver(robot: RobotFile, options: OpenOptions = {}): Promise<Driver> {
  const open = await entryOf(robot).load();
  return open(robot, options);
}

/** Turns the robot's output off, through `driver` if one is given, which is then closed. */
export async function releaseOutput(
  robot: RobotFile,
  options: OpenOptions & { driver?: Driver | undefined },
): Promise<void> {
  const release = options.driver ? undefined : await entryOf(robot).loadRelease?.();
  if (release) return release(robot, options);
  const driver = options.driver ?? (await openDriver(robot, options));
  await driver.release().finally(() => driver.close());
}
