import { openPhysics } from "../../adapters/mujoco/index.js";
import { gripperOf } from "../../adapters/serial/servos/servo-joint.js";
import { IdealMechanism, type Mechanism, type Shaft } from "../../adapters/serial/virtual/mechanism.js";
import type { RobotState } from "../core/driver.js";
import type { Limits } from "../core/limits.js";
import type { ModelChange, PhysicsState } from "../core/physics.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { readMjcf } from "../robot/model/mjcf.js";
import type { ModelFile, Vector } from "../robot/model/model.js";
import { readModelFile } from "../robot/model/read.js";
import { descendants, element, formatXml, parseXml } from "../robot/model/xml.js";
import { Rig } from "../robot/simulation/rig.js";
import type { OpenOptions } from "./drivers.js";

const payloadBody = "reins_payload";
/** The simulator takes no mass of 0. */
const noPayloadKg = 1e-9;
/** How much play a blocked joint has. */
const blockRadians = 1e-3;

/** The robot's model in the simulator, with a virtual servo commanding each joint's actuator. */
class SimulatedMechanism implements Mechanism {
  payloadKg = 0;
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

  /** Only a reset undoes a change to the model, so it restarts in place whenever its condition changes. */
  async #updateModel(): Promise<void> {
    const states = this.shafts.map(({ drive, effortShare, gain, blocked }) => [
      drive !== null,
      effortShare,
      gain,
      blocked,
    ]);
    const condition = [this.payloadKg, ...states].join();
    if (condition === this.#condition) return;
    this.#condition = condition;
    const changes = this.shafts.flatMap(({ drive, effortShare, gain, blocked, angle }, joint): ModelChange[] => {
      const gains = this.#rig.scaleGains(joint, drive ? gain : 0);
      const cap = { ...gains[0], field: "forcerange", scale: effortShare };
      const { name } = this.#rig.limits.joints[joint];
      const block = {
        element: "joint",
        name,
        field: "range",
        set: [angle - blockRadians, angle + blockRadians],
      } as const;
      return [...gains, cap, ...(blocked ? [block] : [])];
    });
    if (this.payloadKg > 0) changes.push({ element: "body", name: payloadBody, field: "mass", set: [this.payloadKg] });
    const { positions, velocities } = this.#simulated;
    await this.#rig.physics.reset([{ positions: positions.slice(), velocities: velocities.slice(), changes }]);
  }
}

/** Adds a point with no mass yet, at the far end of the body that the last joint before any gripper moves. */
function withPayload({ name, xml }: ModelFile, { joints }: Limits): ModelFile {
  const root = parseXml(xml, name);
  const model = readMjcf(root);
  const wrist = (joints.findLast((joint) => !gripperOf(joint)) ?? joints[0]).name;
  const { body, anchor } = model.joints.find((joint) => joint.name === wrist)!;
  const sites = model.sites.flatMap((site) => (site.body === body ? [site.position] : []));
  const ends = model.capsules.flatMap((capsule) => (capsule.body === body ? [capsule.from, capsule.to] : []));
  const reach = (point: Vector): number => Math.hypot(...point.map((value, axis) => value - anchor[axis]));
  const [pos = anchor] = (sites.length > 0 ? sites : ends).sort((a, b) => reach(b) - reach(a));
  const inertial = element("inertial", { pos: [0, 0, 0], mass: noPayloadKg, diaginertia: [1e-12, 1e-12, 1e-12] });
  descendants(root)
    .find(
      ({ tag, children }) =>
        tag === "body" && children.some((it) => it.tag === "joint" && it.attributes.name === wrist),
    )
    ?.children.push(element("body", { name: payloadBody, pos }, [inertial]));
  return { name, xml: formatXml(root) };
}

export async function openMechanism(
  robot: RobotFile,
  shafts: Shaft[],
  { python, report }: OpenOptions,
): Promise<Mechanism> {
  if (!robot.modelPath) return new IdealMechanism(shafts);
  const model = withPayload(readModelFile(robot.modelPath, report), robot.limits);
  const rig = await Rig.open(robot.limits, model, (scene) => openPhysics(scene, { copies: 1, python, report }));
  return new SimulatedMechanism(shafts, rig, await rig.physics.reset([rig.start(shafts.map(({ angle }) => angle))]));
}
