import { z } from "zod";
import type { Config } from "../../config/config.js";
import { suggest } from "../../config/nearest.js";
import type { JointLimits } from "../../core/limits.js";
import type { RobotDescription } from "../description/description.js";
import { couplings, findPoint, Kinematics, lineage } from "../model/kinematics.js";
import type { RobotModel, Site } from "../model/model.js";
import type { SignalNeed, TaskNeeds } from "./task.js";

export type Measurement = TaskNeeds["measurements"][number];

/** A point on the robot, such as its tool's tip. */
export interface Tip {
  readonly site: Site;
  /** Where it is, as of the last `update`. */
  readonly point: Float64Array;
  /** The joints that move it. */
  readonly joints: readonly number[];
  update(position: Float64Array): void;
  /** Writes the tip's velocity (x, y, z) for a unit of each joint's speed, as of the last `update`. */
  jacobian(columns: Float64Array): void;
}

/** What the parts of a composed task share while it is built. It adds up what they ask of the robot and of memory. */
export class TaskBuilder {
  readonly measurements: Measurement[] = [];
  readonly signals: SignalNeed[] = [];
  readonly kinematics: Kinematics;
  memorySize = 0;

  constructor(
    readonly robot: RobotDescription,
    readonly model: RobotModel,
    /** The whole task, as written. */
    readonly definition: Config,
  ) {
    this.kinematics = new Kinematics(model, robot.joints);
  }

  /** The indices of the joints that a list names, or `otherwise` if there is no list. */
  joints(list: Config, otherwise: readonly number[]): readonly number[] {
    const names = list.parse(z.array(z.string()).min(1).optional());
    const repeated = names?.find((name, at) => names.indexOf(name) < at);
    if (repeated) throw list.error(`"${repeated}" is listed twice.`);
    return names?.map((name, at) => this.joint(name, list.at(at))) ?? otherwise;
  }

  joint(name: string, written: Config): number {
    const names = this.robot.joints.map((joint) => joint.name);
    if (!names.includes(name)) throw written.error(`the robot has no joint "${name}". ${suggest(name, names)}`);
    return names.indexOf(name);
  }

  limitsOf(joints: readonly number[]): JointLimits[] {
    return joints.map((joint) => this.robot.joints[joint]);
  }

  measure(joints: readonly number[], quantity: Measurement["quantity"]): void {
    for (const { name: joint } of this.limitsOf(joints)) {
      const known = this.measurements.some((need) => need.joint === joint && need.quantity === quantity);
      if (!known) this.measurements.push({ joint, quantity });
    }
  }

  /** Returns where the signal's values begin in `TaskState.signals`. */
  signal(need: SignalNeed, written: Config): number {
    let start = 0;
    for (const { name, size } of this.signals) {
      if (name === need.name && size !== need.size) throw written.error(`"${name}" has size ${size} elsewhere.`);
      if (name === need.name) return start;
      start += size;
    }
    this.signals.push(need);
    return start;
  }

  /** Returns where `size` new numbers begin in `TaskState.memory`. */
  remember(size: number): number {
    this.memorySize += size;
    return this.memorySize - size;
  }

  /** The site or body that `written` names, or else the task's `tip`. */
  tip(written: Config = this.definition.at("tip")): Tip {
    const named = written.value === undefined ? this.definition.at("tip") : written;
    const name = named.parse(z.string("expected the name of a site or body of the model, such as its tool's tip."));
    const site = findPoint(this.model, name);
    if (!site) {
      const known = [...this.model.sites, ...this.model.bodies].map((point) => point.name);
      throw named.error(`the model has no site or body "${name}". ${suggest(name, known)}`);
    }
    const { body } = site;
    const local = Float64Array.from(site.position);
    const point = new Float64Array(3);
    const { kinematics } = this;
    return {
      site,
      point,
      joints: couplings(this.model, this.robot.joints)
        .filter(({ joint }) => lineage(this.model, body).includes(joint.body))
        .map(({ source }) => source),
      update(position) {
        kinematics.update(position);
        kinematics.place(body, local, 0, point, 0);
      },
      jacobian: (columns) => kinematics.jacobian(body, point, columns),
    };
  }
}
