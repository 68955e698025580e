import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { formatCalibration } from "../../adapters/serial/servos/calibration-file.js";
import { families, parseJoints } from "../../adapters/serial/servos/settings.js";
import { IdealMechanism, type Mechanism, Shaft } from "../../adapters/serial/virtual/mechanism.js";
import { VirtualRobot } from "../../adapters/serial/virtual/robot.js";
import { VirtualRobotServer } from "../../adapters/serial/virtual/server.js";
import type { RobotState } from "../core/driver.js";
import type { ModelChange, PhysicsState } from "../core/physics.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { readModelFile } from "../robot/model/read.js";
import { startingPose } from "../robot/simulated/simulated-driver.js";
import { Rig } from "../robot/simulation/rig.js";
import type { OpenOptions } from "./drivers.js";
import { hardStopsOf } from "./servo-settings.js";
import type { Serve } from "./simulate.js";

/** How much play a blocked joint has. */
const blockRadians = 1e-3;

/** The robot's model in the simulator, with a virtual servo commanding each joint's actuator. */
class SimulatedMechanism implements Mechanism {
  readonly #rig: Rig;
  readonly #state: RobotState;
  #simulated: PhysicsState;
  #owedSeconds = 0;
  #condition = "";

  constructor(
    readonly shafts: readonly Shaft[],
    rig: Rig,
    simulated: PhysicsState,
  ) {
    this.#rig = rig;
    this.#state = rig.createState();
    this.#simulated = simulated;
  }

  async advance(seconds: number): Promise<void> {
    const rig = this.#rig;
    const { timestepSeconds } = rig.physics.spec;
    this.#owedSeconds += seconds;
    const substeps = Math.round(this.#owedSeconds / timestepSeconds);
    if (substeps < 1) return;
    this.#owedSeconds -= substeps * timestepSeconds;

    await this.#updateModel();
    rig.command(
      0,
      this.shafts.map(({ goal }, joint) => goal[rig.limits.joints[joint].mode]),
    );
    this.#simulated = await rig.step(substeps);
    rig.read(this.#simulated, 0, this.#state, 0);
    this.shafts.forEach((shaft, joint) => {
      shaft.angle = this.#state.position[joint];
      shaft.speed = this.#state.velocity[joint];
      shaft.load = this.#state.load[joint];
    });
  }

  close(): Promise<void> {
    return this.#rig.physics.close();
  }

  /** Only a reset undoes a change to the model, so it restarts in place when a joint goes limp, capped or blocked. */
  async #updateModel(): Promise<void> {
    const condition = this.shafts
      .map(({ drive, effortShare, blocked }) => `${drive ? effortShare : 0} ${blocked}`)
      .join();
    if (condition === this.#condition) return;
    this.#condition = condition;
    const changes = this.shafts.flatMap(({ drive, effortShare, blocked, angle }, joint): ModelChange[] => {
      const limp = this.#rig.scaleGains(joint, 0);
      const cap = { ...limp[0], field: "forcerange", scale: effortShare };
      const { name } = this.#rig.limits.joints[joint];
      const block = {
        element: "joint",
        name,
        field: "range",
        set: [angle - blockRadians, angle + blockRadians],
      } as const;
      return [...(drive ? [cap] : limp), ...(blocked ? [block] : [])];
    });
    const { positions, velocities } = this.#simulated;
    await this.#rig.physics.reset([{ positions: positions.slice(), velocities: velocities.slice(), changes }]);
  }
}

async function openMechanism(robot: RobotFile, shafts: Shaft[], { python, report }: OpenOptions): Promise<Mechanism> {
  if (!robot.modelPath) return new IdealMechanism(shafts);
  const model = readModelFile(robot.modelPath, report);
  const rig = await Rig.open(robot.limits, model, (scene) => openPhysics(scene, { copies: 1, python, report }));
  return new SimulatedMechanism(shafts, rig, await rig.physics.reset([rig.start(shafts.map(({ angle }) => angle))]));
}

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
