import type { JointLimits, Limits } from "../../core/limits.js";
import type { ModelFile } from "../model/model.js";
import { element, formatXml, type XmlElement } from "../model/xml.js";

export const plainModelName = "reins-plain.xml";

/** For a robot file that names no model: each joint turns a weightless rotor of its own. */
export function plainModel({ joints }: Limits): ModelFile {
  const world = element("worldbody", {}, joints.map(rotor));
  return {
    name: plainModelName,
    xml: formatXml(element("mujoco", {}, [element("option", { gravity: [0, 0, 0] }), world])),
  };
}

function rotor(joint: JointLimits, index: number): XmlElement {
  const effort = joint.effort ?? 100;
  // A motor can brake twice as hard as the limits count on. A servo follows its goal about 10 ms behind.
  const fullAcceleration = joint.mode === "effort" ? 2 * joint.acceleration : joint.unit === "rad" ? 2000 : 200;
  const inertia = effort / fullAcceleration;
  return element("body", { name: `rotor_${index}` }, [
    element("inertial", { pos: [0, 0, 0], mass: inertia, diaginertia: [inertia, inertia, inertia] }),
    element("joint", { name: joint.name, type: joint.unit === "rad" ? "hinge" : "slide" }),
  ]);
}
