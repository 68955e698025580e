import type { Range } from "../../core/limits.js";
import { axes, distance, unit, vectorAt } from "./geometry.js";
import { disabledGroups, drivenJoint, limitedRange, readActuator } from "./mjcf-actuators.js";
import type { MjcfContext } from "./mjcf-context.js";
import type { ModelJoint } from "./model.js";
import { number, numbers, refuse, section, type XmlElement } from "./xml.js";

const jointTypes = ["hinge", "slide", "ball", "free"] as const;
const positionSizes = { hinge: 1, slide: 1, ball: 4, free: 7 };
/** What published models call the keyframe in which the robot stands ready. */
const readyKeyframe = /home|stand|neutral|ready|default/i;

export interface WrittenJoint {
  /** With its defaults filled in. */
  readonly element: XmlElement;
  readonly body: number;
}

/** An actuator with its defaults filled in, and its place among all. */
interface Drive {
  readonly element: XmlElement;
  readonly index: number;
}

/** Joins each joint with what the actuators, equalities and keyframes say of it. */
export function readJoints(written: readonly WrittenJoint[], root: XmlElement, context: MjcfContext): ModelJoint[] {
  const drives = new Map<string | undefined, Drive[]>();
  const disabled = disabledGroups(root);
  section(root, "actuator").forEach((actuator, index) => {
    const [joint, element] = [drivenJoint(actuator), context.withDefaults(actuator)];
    if (!joint || disabled.includes(number(element, "group") ?? 0)) return;
    if (!drives.has(joint)) drives.set(joint, []);
    // What a plugin makes of its control is its own affair.
    if (actuator.tag !== "plugin") drives.get(joint)!.push({ element, index });
  });
  const key = section(root, "keyframe").find(
    ({ attributes }) => attributes.qpos && readyKeyframe.test(attributes.name),
  );
  const readyValues = (key && numbers(key, "qpos", 1, Infinity)) ?? [];

  const byName = new Map<string, ModelJoint>();
  const joints = written.map((place) => {
    const joint = readJoint(place, drives.get(place.element.attributes.name) ?? [], context);
    const twin = byName.get(joint.name);
    if (twin) refuse(place.element, `the name is already used at ${twin.where}.`);
    if (joint.name) byName.set(joint.name, joint);
    const ready = readyValues.splice(0, positionSizes[joint.type]);
    return ready.length === positionSizes[joint.type] ? { ...joint, ready } : joint;
  });
  const mimics = readMimics(root, context, byName, (joint) => drives.has(joint));
  return joints.map((joint) => ({ ...joint, mimic: mimics.get(joint.name) ?? null }));
}

function readJoint({ element, body }: WrittenJoint, drives: readonly Drive[], context: MjcfContext): ModelJoint {
  const { name = "", type: written = element.tag === "freejoint" ? "free" : "hinge" } = element.attributes;
  const type =
    jointTypes.find((known) => known === written) ??
    refuse(element, `type is "${written}", but should be one of ${jointTypes.join(", ")}.`);
  const axis = vectorAt(numbers(element, "axis", 3) ?? axes.z);
  if (distance(axis) === 0 && (type === "hinge" || type === "slide")) refuse(element, "its axis has no direction.");
  const scale = type === "slide" ? 1 : context.radiansPerUnit;
  const range = limitedRange(element, "range", "limited", scale);

  const drive = drives.map((it) => readActuator(it.element, it.index, range)).find((read) => read !== null);
  const efforts = [limitedRange(element, "actuatorfrcrange", "actuatorfrclimited") ?? [], ...(drive?.efforts ?? [])];
  const effort = Math.min(...efforts.filter((range): range is Range => range.length > 0).map(largestMagnitude));
  return {
    name,
    where: element.where,
    type,
    body,
    axis: distance(axis) === 0 ? axes.z : unit(axis),
    anchor: context.position(element),
    reference: (number(element, "ref") ?? 0) * scale,
    ready: null,
    range,
    endless: type === "hinge" && range === null,
    softRange: null,
    velocity: null,
    effort: Number.isFinite(effort) ? effort : null,
    mimic: null,
    actuator: drive?.actuator ?? null,
  };
}

function largestMagnitude([low, high]: Range): number {
  return Math.max(Math.abs(low), Math.abs(high));
}

/** An equality makes its first joint follow its second, unless only the first has an actuator. */
function readMimics(
  root: XmlElement,
  context: MjcfContext,
  joints: ReadonlyMap<string, ModelJoint>,
  isDriven: (joint: string) => boolean,
): Map<string, ModelJoint["mimic"]> {
  const mimics = new Map<string, ModelJoint["mimic"]>();
  for (const written of section(root, "equality").filter(({ tag }) => tag === "joint")) {
    const { joint1, joint2, active } = context.withDefaults({ ...written, tag: "equality" }).attributes;
    const [first, second] = [joints.get(joint1), joints.get(joint2)];
    if (!first || !second || active === "false") continue;
    const [constant, multiplier = 1] = numbers(written, "polycoef", 1, 5) ?? [0];
    // MuJoCo's polynomial is in each joint's distance from its reference.
    const offset = constant + first.reference - multiplier * second.reference;
    const [follower, mimic] =
      !isDriven(joint1) || isDriven(joint2) || multiplier === 0
        ? [joint1, { joint: joint2, multiplier, offset }]
        : [joint2, { joint: joint1, multiplier: 1 / multiplier, offset: -offset / multiplier }];
    if (!mimics.has(follower)) mimics.set(follower, mimic);
  }
  return mimics;
}
