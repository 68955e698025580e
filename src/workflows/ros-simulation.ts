import { openPhysics } from "../../adapters/mujoco/index.js";
import { odometrySignals, parseSettings } from "../../adapters/ros/settings.js";
import { VirtualBridge } from "../../adapters/ros/virtual/bridge.js";
import { type Plant, VirtualRosRobot } from "../../adapters/ros/virtual/robot.js";
import { simulatedSignals } from "../../adapters/ros/virtual/state-messages.js";
import { Config } from "../config/config.js";
import { readInputText } from "../config/files.js";
import type { RobotState } from "../core/driver.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { maxModelBytes } from "../robot/model/includes.js";
import { readModelFile } from "../robot/model/read.js";
import { plainModel } from "../robot/simulated/plain-model.js";
import { startingPose } from "../robot/simulated/simulated-driver.js";
import { Rig } from "../robot/simulation/rig.js";
import { drivenJoints } from "../safety/base.js";
import type { OpenOptions } from "./drivers.js";
import type { Serve } from "./simulate.js";

const virtualTimeout = { seconds: 0.5, by: "the virtual controllers" };

async function openPlant(robot: RobotFile, { python, report }: OpenOptions): Promise<Plant> {
  const model = robot.modelPath ? readModelFile(robot.modelPath, report) : plainModel(robot.limits);
  const rig = await Rig.open(robot.limits, model, (scene) => openPhysics(scene, { copies: 1, python, report }));
  const state = rig.createState();
  const { timestepSeconds } = rig.physics.spec;
  return {
    state,
    async advance(setpoints, seconds) {
      const substeps = Math.round(seconds / timestepSeconds);
      if (substeps < 1) return 0;
      rig.command(0, setpoints);
      rig.read(await rig.step(substeps), 0, state, 0);
      return substeps * timestepSeconds;
    },
    reset: async () => rig.read(await rig.physics.reset([rig.start(startingPose(robot.limits))]), 0, state, 0),
    close: () => rig.physics.close(),
  };
}

/** For a robot file that has another driver: a twist for its base, forward controllers, and a topic for each sensor. */
function usualDriver({ limits }: RobotFile, { signals }: RobotState): object {
  const wheels: readonly string[] =
    limits.base && signals.has(odometrySignals.pose) ? drivenJoints(limits.base.drive) : [];
  const others = limits.joints.filter(({ name }) => !wheels.includes(name));
  const forward = [...new Set(others.map(({ mode }) => mode))].map((mode) => ({
    kind: "forward",
    topic: `/forward_${mode}_controller/commands`,
    joints: others.filter((joint) => joint.mode === mode).map(({ name }) => name),
  }));
  const sensors = [...signals]
    .filter(([name]) => !Object.values<string>(odometrySignals).includes(name))
    .map(([name, { values }]) => {
      const topic = `/sensors/${name.replace(/\W/g, "_")}`;
      return [name, { kind: "field", topic, type: "std_msgs/Float64MultiArray", path: "data", size: values.length }];
    });
  return {
    type: "ros",
    state: "/joint_states",
    ...(signals.has(odometrySignals.pose) && { odometry: "/diff_drive_controller/odom" }),
    commands:
      wheels.length > 0 ? [{ kind: "twistStamped", topic: "/diff_drive_controller/cmd_vel" }, ...forward] : forward,
    ...(sensors.length > 0 && { signals: Object.fromEntries(sensors) }),
  };
}

/** The robot file's own port if it is on this machine, so that the same file connects. Otherwise any that is free. */
function portOf(url: string): number {
  const { hostname, port } = new URL(url);
  return hostname === "127.0.0.1" || hostname === "localhost" ? Number(port) : 0;
}

export const serveRos: Serve = async (robot, options) => {
  const own = robot.driver.at("type").value === "ros" ? parseSettings(robot) : undefined;
  const plant = await openPlant(robot, options);
  let bridge: VirtualBridge | undefined;
  try {
    await plant.reset();
    const driver = own ? robot.driver : Config.fromObject(usualDriver(robot, plant.state), "the virtual driver");
    const settings = own ?? parseSettings({ ...robot, driver });
    if (settings.odometry && !plant.state.signals.has(odometrySignals.pose)) {
      throw driver
        .at("odometry")
        .error('to simulate odometry, "model:" must name a model whose base has a free joint.');
    }
    const simulated = simulatedSignals(settings, plant.state);
    for (const [name, { topic }] of Object.entries(settings.signals)) {
      if (!simulated.includes(name)) options.report?.(`The model has no sensor "${name}": publish ${topic} yourself.`);
    }

    const needsTimeout = !own && robot.limits.joints.some(({ mode }) => mode !== "position");
    const commandTimeout = robot.limits.commandTimeout ?? (needsTimeout ? virtualTimeout : undefined);
    const text = robot.modelPath && readInputText(robot.modelPath, maxModelBytes);
    const urdf = text && /<robot[\s>]/.test(text) ? text : undefined;
    bridge = await VirtualBridge.open(
      options.port ?? (own ? portOf(own.url) : 0),
      settings.version ?? 2,
      options.report,
    );
    const virtual = new VirtualRosRobot(settings, plant, bridge, {
      commandTimeoutSeconds: commandTimeout?.seconds,
      urdf,
    });
    return Object.assign(virtual, {
      driver: { ...(driver.value as object), url: bridge.url },
      extra: { commandTimeout },
    });
  } catch (error) {
    await Promise.all([bridge?.close(), plant.close()]);
    throw error;
  }
};
