import { InputError } from "../../core/errors.js";
import type { JointLimits, Limits } from "../../core/limits.js";
import { couplings, findPoint, floatingBase } from "../model/kinematics.js";
import { drivenJoint } from "../model/mjcf-actuators.js";
import { MjcfContext } from "../model/mjcf-context.js";
import { readMjcf } from "../model/mjcf.js";
import type { ModelFile, ModelJoint, RobotModel } from "../model/model.js";
import { childrenNamed, descendants, element, formatXml, parseXml, placesOf, prune } from "../model/xml.js";
import { section, settings, type XmlElement } from "../model/xml.js";
import { createFooting, type Footing } from "./footing.js";

/** The mocap body that shows a task's goal in pictures. */
export const goalMarker = "reins_goal";

/** The weightless body that a payload's mass is given to. */
export const payloadBody = "reins_payload";

const defaultTimestepSeconds = 0.002;

/** A robot's model, made ready for its robot file. */
export interface Scene {
  readonly xml: string;
  /** For each line of `xml`, its element's place in the model's text, or "" if it was added. */
  readonly places: readonly string[];
  readonly model: RobotModel;
  readonly substepsPerTick: number;
  readonly footing: Footing | null;
  /** The names of the model's own bodies that can move, and of its shapes that can touch. */
  readonly movingBodies: readonly string[];
  readonly solids: readonly string[];
}

/**
 * Gives each joint of the limits an actuator of its mode, shortens the timestep to divide a tick, and adds the goal
 * marker, a floor if the robot has nothing to stand on, and a body for a payload at the site or body `payloadAt`.
 * The joints must have passed `checkJoints`.
 */
export function createScene(limits: Limits & { table?: number }, file: ModelFile, payloadAt?: string): Scene {
  const root = parseXml(file.xml, file.name);
  const terrain = section(root, "asset").find(({ tag, attributes }) => tag === "hfield" && attributes.file);
  if (terrain) {
    throw new InputError(
      `${file.name}: the height field in ${terrain.attributes.file} cannot be simulated. Write its heights in "elevation".`,
    );
  }
  const floor = lacksFloor(root, limits) ? (limits.table ?? 0) : null;
  if (floor !== null) {
    const plane = { class: "main", type: "plane", size: [0, 0, 0.05], pos: [0, 0, floor], contype: 1, conaffinity: 1 };
    root.children.push(element("worldbody", {}, [element("geom", { ...plane, group: 0 })]));
  }
  // Fusing would take the payload's body away.
  if (payloadAt !== undefined)
    for (const { attributes } of childrenNamed(root, "compiler")) delete attributes.fusestatic;
  const parts = nameParts(root);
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
      (moved.has(drivenJoint(actuator) ?? "") ||
        tendons.some((it) => it.attributes.name === actuator.attributes.tendon)),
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
  if (payloadAt !== undefined) addPayload(root, drawn, payloadAt);
  const footing = createFooting(drawn, limits.joints, floor);
  return { xml: formatXml(root), places: placesOf(root), model: readMjcf(root), substepsPerTick, footing, ...parts };
}

/** Published robots come without their scene, and one whose base floats would fall for ever. */
function lacksFloor(root: XmlElement, { joints }: Limits): boolean {
  const model = readMjcf(root);
  const weightless = settings(root, "option")
    .gravity?.trim()
    .split(/\s+/)
    .every((part) => Number(part) === 0);
  if (weightless || !floatingBase(model, joints)) return false;
  const context = new MjcfContext(root);
  const isGround = (part: XmlElement, inheritedClass?: string): boolean => {
    if (part.tag === "geom") return context.collides(context.withDefaults(part, inheritedClass));
    if (part.children.some(({ tag }) => tag === "joint" || tag === "freejoint")) return false;
    return part.children.some((child) => isGround(child, part.attributes.childclass ?? inheritedClass));
  };
  return !section(root, "worldbody").some((part) => isGround(part));
}

/** The simulator changes a part by its name, so each that can be changed gets one. */
function nameParts(root: XmlElement): Pick<Scene, "movingBodies" | "solids"> {
  const context = new MjcfContext(root);
  const movingBodies: string[] = [];
  const solids: string[] = [];
  const fuses = settings(root, "compiler").fusestatic === "true";
  let [mocaps, freeJoints] = [0, 0];
  function visit(part: XmlElement, moves: boolean, inheritedClass?: string): void {
    const { tag, attributes, children } = part;
    const isJointed = children.some((child) => child.tag === "joint" || child.tag === "freejoint");
    const isMoving = moves || isJointed;
    if (tag === "body" && (fuses ? isJointed : isMoving)) {
      movingBodies.push((attributes.name ??= `reins_body_${movingBodies.length}`));
    }
    if (
      tag === "freejoint" ||
      (tag === "joint" && context.withDefaults(part, inheritedClass).attributes.type === "free")
    ) {
      attributes.name ??= `reins_free_${freeJoints++}`;
    }
    if (attributes.mocap === "true") attributes.name ??= `reins_mocap_${mocaps++}`;
    if (tag === "geom" && context.collides(context.withDefaults(part, inheritedClass))) {
      solids.push((attributes.name ??= `reins_solid_${solids.length}`));
    }
    for (const child of children) visit(child, isMoving, attributes.childclass ?? inheritedClass);
  }
  for (const part of section(root, "worldbody")) visit(part, false);
  return { movingBodies, solids };
}

function addPayload(root: XmlElement, model: RobotModel, at: string): void {
  const bears = (tag: string) => (part: XmlElement) => part.tag === tag && part.attributes.name === at;
  const parts = descendants(root);
  const parent = parts.find(({ children }) => children.some(bears("site"))) ?? parts.find(bears("body"));
  const pos = findPoint(model, at)?.position;
  if (!parent) throw new InputError(`The model has no site or body "${at}" to carry a payload.`);
  const speck = element("inertial", { pos: [0, 0, 0], mass: 1e-9, diaginertia: [1e-12, 1e-12, 1e-12] });
  parent.children.push(element("body", { name: payloadBody, pos }, [speck]));
}

/** A servo that gives its full effort a twentieth of a radian, or 5 mm, from its goal, or a tenth below its speed. */
function actuatorFor(limits: JointLimits, joint: ModelJoint): XmlElement {
  const effort = joint.effort ?? limits.effort ?? 100;
  const shared = {
    joint: joint.name,
    gear: 1,
    // A model can turn off only the groups up to 30.
    group: 31,
    ctrllimited: "false",
    forcelimited: "true",
    forcerange: [-effort, effort],
  };
  switch (limits.mode) {
    case "position":
      return element("position", {
        ...shared,
        kp: effort / (joint.type === "slide" ? 0.005 : 0.05),
        dampratio: 1,
        inheritrange: 0,
      });
    case "velocity":
      return element("velocity", { ...shared, kv: effort / (0.1 * limits.velocity) });
    case "effort":
      return element("motor", shared);
  }
}
