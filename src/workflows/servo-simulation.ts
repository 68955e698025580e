import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { formatCalibration } from "../../adapters/serial/servos/calibration-file.js";
import { families, parseJoints } from "../../adapters/serial/servos/settings.js";
import { Shaft } from "../../adapters/serial/virtual/mechanism.js";
import { VirtualRobot } from "../../adapters/serial/virtual/robot.js";
import { VirtualRobotServer } from "../../adapters/serial/virtual/server.js";
import { startingPose } from "../robot/simulated/simulated-driver.js";
import { openMechanism } from "./servo-mechanism.js";
import { hardStopsOf } from "./servo-settings.js";
import type { Serve } from "./simulate.js";

export const serveServos: Serve = async (robot, options) => {
  const family = families[options.as as keyof typeof families];
  const joints = parseJoints(robot, family, hardStopsOf(robot));
  const rates = z.literal([...family.baudCodes.keys()]).default(1_000_000);
  const baud = robot.driver.at("type").value === family.name ? robot.driver.at("baud").parse(rates) : 1_000_000;
  const shafts = startingPose(robot.limits).map((angle, joint) => new Shaft(angle, joints[joint].stops ?? undefined));

  const mechanism = await openMechanism(robot, shafts, options);
  try {
    const virtual = new VirtualRobot(family, joints, mechanism, { ...options, baud });
    const calibration = join(options.out, "virtual-calibration.json");
    if (options.uncalibrated) rmSync(calibration, { force: true });
    else writeFileSync(calibration, formatCalibration(virtual.calibration));
    const server = new VirtualRobotServer(virtual, join(options.out, "virtual-port"));
    return Object.assign(server, { driver: { type: family.name, port: server.port, baud, calibration } });
  } catch (error) {
    await mechanism.close();
    throw error;
  }
};
