import { InputError } from "../../core/errors.js";
import type { JointLimits, Limits } from "../../core/limits.js";
import { couplings } from "../model/kinematics.js";
import { readMjcf } from "../model/mjcf.js";
import type { ModelFile, ModelJoint, RobotModel } from "../model/model.js";
import { element, formatXml, parseXml, prune, section, settings, type XmlElement } from "../model/xml.js";

/** The mocap body that shows a task's goal in pictures. */
export const goalMarker = "reins_goal";

const defaultTimestepSeconds = 0.002;

/** A robot's model, made ready for its robot file. */
export interface Scene {
  readonly xml: string;
  readonly model: RobotModel;
  readonly substepsPerTick: number;
}

/**
 * Gives each joint of the limits an actuator of its mode, shortens the timestep to divide a tick, and adds the goal
 * marker. The joints must have passed `checkJoints`.
 */
export function createScene(limits: Limits, file: ModelFile): Scene {
  const root = parseXml(file.xml, file.name);
  const drawn = readMjcf(root);
  const actuators = section(root, "actuator");
  const jointOf = ({ name }: JointLimits): ModelJoint => {
    const joint = drawn.joints.find((candidate) => candidate.name === name);
    if (!joint) throw new InputError(`${file.name}: the model has no joint "${name}", so it cannot be simulated.`);
    return joint;
  };
  const unserved = limits.joints.filter((joint) => jointOf(joint).actuator?.mode !== joint.mode);
  const serving = limits.joints.filter((joint) => !unserved.includes(joint));
  const kept = new Set(serving.map((joint) => actuators[jointOf(joint).actuator?.index ?? -1]));

  // Any other actuator that pulls on these joints would fight their commands.
  const moved = new Set(couplings(drawn, limits.joints).map(({ joint }) => joint.name));
  const tendons = section(root, "tendon").filter(({ children }) =>
    children.some((it) => moved.has(it.attributes.joint)),
  );
  const rivals = actuators.filter(
    (actuator) =>
      !kept.has(actuator) &&
      (moved.has(actuator.attributes.joint) || tendons.some((it) => it.attributes.name === actuator.attributes.tendon)),
  );
  const rivalNames = new Set(rivals.flatMap(({ attributes }) => attributes.name ?? []));
  prune(root, (it) => it.tag === "keyframe" || rivals.includes(it) || rivalNames.has(it.attributes.actuator));

  const { timestep = defaultTimestepSeconds, integrator = "implicitfast" } = settings(root, "option");
  const substepsPerTick = Math.ceil(1 / limits.rate / Number(timestep) - 1e-9);
  const marker = { class: "main", type: "sphere", size: 0.012, rgba: [0.1, 0.8, 0.3, 0.7], contype: 0, conaffinity: 0 };
  root.children.push(
    element("option", { timestep: 1 / limits.rate / substepsPerTick, integrator }),
    element(
      "actuator",
      {},
      unserved.map((joint) => actuatorFor(joint, jointOf(joint))),
    ),
    element("worldbody", {}, [
      element("body", { name: goalMarker, mocap: "true", pos: [0, 0, -1] }, [element("geom", { ...marker, group: 0 })]),
    ]),
  );
  for (const [index, { attributes }] of section(root, "actuator").entries()) attributes.name ??= `reins_${index}`;
  return { xml: formatXml(root), model: readMjcf(root), substepsPerTick };
}

/** A servo that gives its full effort a twentieth of a radian, or 5 mm, from its goal, or a tenth below its speed. */
function actuatorFor(limits: JointLimits, joint: ModelJoint): XmlElement {
  const effort = joint.effort ?? limits.effort ?? 100;
  const shared = {
    joint: joint.name,
    gear: 1,
    ctrllimited: "false",
    forcelimited: "true",
    forcerange: [-effort, effort],
  };
  switch (limits.mode) {
    case "position":
      return element("position", { ...shared, kp: effort / (joint.type === "slide" ? 0.005 : 0.05), dampratio: 1 });
    case "velocity":
      return element("velocity", { ...shared, kv: effort / (0.1 * limits.velocity) });
    case "effort":
      return element("motor", shared);
  }
}
