import type { Range } from "../../core/limits.js";
import { axes, fromEuler, origin } from "./geometry.js";
import { maxParts } from "./mjcf.js";
import type { ModelJoint } from "./model.js";
import {
  childrenNamed,
  descendants,
  element,
  maxDepth,
  number,
  numbers,
  refuse,
  required,
  settings,
  type XmlElement,
} from "./xml.js";

/** The limits that MJCF has no place for. */
export type UrdfLimits = Pick<ModelJoint, "softRange" | "velocity" | "endless">;

const jointTypes: Partial<Record<string, string>> = { revolute: "hinge", continuous: "hinge", prismatic: "slide" };
/** Leaves room, within the limit on nesting, for the MJCF around the links. */
const maxChain = maxDepth - 10;
/** For a moving link that the file gives no mass, as many written for planning do not. */
const standInInertial = { pos: origin, mass: 0.5, diaginertia: [0.002, 0.002, 0.002] };

/** Rewrites a URDF as MJCF, so that one reader and one simulator serve both. Elements keep their lines. */
export function convertUrdf(urdf: XmlElement): { root: XmlElement; limits: Map<string, UrdfLimits> } {
  const macro = descendants(urdf).find(({ tag }) => tag.startsWith("xacro:"));
  if (macro) refuse(macro, "this is a xacro file. Run xacro on it first, and give Reins the result.");
  const links = namedOnce(childrenNamed(urdf, "link"));
  const joints = [...namedOnce(childrenNamed(urdf, "joint")).values()];
  const linkOf = (joint: XmlElement, role: "parent" | "child"): XmlElement => {
    const name = required(child(joint, role) ?? refuse(joint, `<${role}> is missing.`), "link");
    return links.get(name) ?? refuse(joint, `its ${role} is "${name}", but there is no such link.`);
  };

  const meshes: XmlElement[] = [];
  const unplaced = new Set(links.values());
  const parents = joints.map((joint) => linkOf(joint, "parent"));
  function convertLink(link: XmlElement, joint?: XmlElement, depth = 0): XmlElement {
    if (!unplaced.delete(link)) refuse(link, "it is the child of more than one joint.");
    if (depth > maxChain) refuse(link, `a chain may have up to ${maxChain} links.`);
    const motion = joint ? convertJoint(joint) : [];
    const contents = [
      ...motion,
      ...convertInertial(child(link, "inertial"), motion.length > 0),
      ...childrenNamed(link, "collision").map((collision) => convertShape(collision, meshes)),
      ...joints.filter((_, at) => parents[at] === link).map((it) => convertLink(linkOf(it, "child"), it, depth + 1)),
    ];
    return element("body", { name: link.attributes.name, ...placement(joint) }, contents, link.where);
  }
  const children = new Set(joints.map((joint) => linkOf(joint, "child")));
  const bodies = [...links.values()].filter((link) => !children.has(link)).map((link) => convertLink(link));
  for (const link of unplaced) refuse(link, "its joints form a loop, but a URDF must be a tree.");
  // MuJoCo keeps this name for its own root.
  for (const { attributes } of bodies) if (attributes.name === "world") attributes.name = "world_link";
  const floating = bodies.flatMap(detachFloating);

  // A URDF may carry settings for MuJoCo, whose older versions drop the folders from its meshes' names.
  const extension = child(urdf, "mujoco") ?? element("mujoco");
  const { meshdir, strippath = meshdir && "true", boundmass, boundinertia } = settings(extension, "compiler");
  const sections = [
    element("compiler", { angle: "radian", balanceinertia: "true", meshdir, strippath, boundmass, boundinertia }),
    ...extension.children.filter(({ tag }) => tag === "option" || tag === "size"),
    element("asset", {}, meshes),
    element("worldbody", {}, [...bodies, ...floating]),
    element("contact", {}, bodies.flatMap(excludeFromBase)),
    element(
      "equality",
      {},
      joints.flatMap((joint) => convertMimic(joint, joints)),
    ),
  ];
  return {
    root: element("mujoco", { model: urdf.attributes.name }, sections, urdf.where),
    limits: new Map(joints.map((joint) => [required(joint, "name"), readLimits(joint)])),
  };
}

function namedOnce(parts: readonly XmlElement[]): Map<string, XmlElement> {
  if (parts.length > maxParts) refuse(parts[maxParts], `a model may have up to ${maxParts} of these.`);
  const named = new Map<string, XmlElement>();
  for (const part of parts) {
    const twin = named.get(required(part, "name"));
    if (twin) refuse(part, `the name is already used at ${twin.where}.`);
    named.set(part.attributes.name, part);
  }
  return named;
}

/** Takes from a root link its children that float, since MuJoCo allows a free joint only at the top. */
function detachFloating(root: XmlElement): XmlElement[] {
  const floating = childrenNamed(root, "body").filter((body) => child(body, "freejoint"));
  root.children = root.children.filter((part) => !floating.includes(part));
  return floating;
}

/** MuJoCo lets a link pass through its parent, except where that is fixed to the world. There it would jam. */
function excludeFromBase(root: XmlElement): XmlElement[] {
  const welded = (body: XmlElement): XmlElement[] => [
    body,
    ...childrenNamed(body, "body")
      .filter((it) => !child(it, "joint"))
      .flatMap(welded),
  ];
  const solid = (bodies: XmlElement[]): string[] =>
    bodies.filter((it) => child(it, "geom")).map((it) => it.attributes.name);
  const base = welded(root);
  const first = base.flatMap((body) => childrenNamed(body, "body")).filter((it) => child(it, "joint"));
  const moving = solid(first.flatMap(welded));
  return solid(base).flatMap((body1) => moving.map((body2) => element("exclude", { body1, body2 })));
}

function child(parent: XmlElement, tag: string): XmlElement | undefined {
  return childrenNamed(parent, tag)[0];
}

function placement(owner?: XmlElement): { pos: readonly number[]; quat: readonly number[] } {
  const frame = (owner && child(owner, "origin")) ?? element("origin");
  return { pos: numbers(frame, "xyz", 3) ?? origin, quat: fromEuler(numbers(frame, "rpy", 3) ?? origin, "XYZ") };
}

function convertJoint(joint: XmlElement): XmlElement[] {
  const name = required(joint, "name");
  const kind = required(joint, "type");
  if (kind === "fixed") return [];
  if (kind === "floating") return [element("freejoint", { name }, [], joint.where)];
  const type = jointTypes[kind] ?? refuse(joint, `joints of type "${kind}" are not supported.`);
  const limit = child(joint, "limit") ?? element("limit");
  const dynamics = child(joint, "dynamics") ?? element("dynamics");
  const effort = Math.abs(number(limit, "effort") ?? 0);
  const attributes = {
    name,
    type,
    axis: numbers(child(joint, "axis") ?? element("axis"), "xyz", 3) ?? axes.x,
    range: kind === "continuous" ? null : [number(limit, "lower") ?? 0, number(limit, "upper") ?? 0],
    actuatorfrcrange: effort > 0 ? [-effort, effort] : null,
    damping: number(dynamics, "damping"),
    frictionloss: number(dynamics, "friction"),
    // URDF cannot state a rotor's inertia, and a light link without any is unstable under a stiff servo.
    armature: 0.01,
  };
  return [element("joint", attributes, [], joint.where)];
}

function readLimits(joint: XmlElement): UrdfLimits {
  const safety = child(joint, "safety_controller") ?? element("safety_controller");
  const softRange: Range = [
    number(safety, "soft_lower_limit") ?? -Infinity,
    number(safety, "soft_upper_limit") ?? Infinity,
  ];
  return {
    softRange: softRange.some(Number.isFinite) && softRange[0] < softRange[1] ? softRange : null,
    velocity: number(child(joint, "limit") ?? element("limit"), "velocity"),
    // Exporters write a range of 0 to 0 where none was entered, which MJCF takes for no stops.
    endless: joint.attributes.type === "continuous",
  };
}

function convertMimic(joint: XmlElement, joints: readonly XmlElement[]): XmlElement[] {
  const mimic = child(joint, "mimic");
  if (!mimic || joint.attributes.type === "fixed") return [];
  const leader = required(mimic, "joint");
  if (!joints.some(({ attributes }) => attributes.name === leader)) refuse(mimic, `there is no joint "${leader}".`);
  const polycoef = [number(mimic, "offset") ?? 0, number(mimic, "multiplier") ?? 1, 0, 0, 0];
  return [element("joint", { joint1: joint.attributes.name, joint2: leader, polycoef }, [], mimic.where)];
}

function convertInertial(inertial: XmlElement | undefined, moves: boolean): XmlElement[] {
  const mass = inertial && number(child(inertial, "mass") ?? element("mass"), "value");
  if (!inertial || !mass) return moves ? [element("inertial", standInInertial)] : [];
  const tensor = child(inertial, "inertia") ?? element("inertia");
  const entry = (name: string): number => number(tensor, name) ?? 0;
  const moments = ["ixx", "iyy", "izz"].map((name) => Math.max(entry(name), 1e-9));
  const { pos, quat } = placement(inertial);
  // MJCF takes a full tensor only in the body's own axes, so the mass goes on a body that has the tensor's.
  const fullinertia = [...moments, ...["ixy", "ixz", "iyz"].map(entry)];
  const massAt = (place: readonly number[]): XmlElement =>
    element("inertial", { pos: place, mass, fullinertia }, [], inertial.where);
  return quat[0] === 1
    ? [massAt(pos)]
    : [element("inertial", { pos, mass: 0, diaginertia: origin }), element("body", { pos, quat }, [massAt(origin)])];
}

function convertShape(collision: XmlElement, meshes: XmlElement[]): XmlElement {
  const shape = child(collision, "geometry")?.children[0] ?? refuse(collision, "it has no geometry.");
  const dimension = (name: string, count = 1): number[] =>
    numbers(shape, name, count) ?? refuse(shape, `the attribute "${name}" is missing.`);
  const half = (value: number): number => value / 2;
  const geom = (attributes: Record<string, string | number[]>): XmlElement =>
    // In a URDF, only `<inertial>` gives mass.
    element("geom", { type: shape.tag, density: 0, ...attributes, ...placement(collision) }, [], shape.where);
  switch (shape.tag) {
    case "sphere":
      return geom({ size: dimension("radius") });
    case "cylinder":
    case "capsule":
      return geom({ size: [...dimension("radius"), ...dimension("length").map(half)] });
    case "box":
      return geom({ size: dimension("size", 3).map(half) });
    case "mesh": {
      const name = `mesh${meshes.length}`;
      const attributes = { name, file: required(shape, "filename"), scale: numbers(shape, "scale", 3) };
      meshes.push(element("mesh", attributes, [], shape.where));
      return geom({ mesh: name });
    }
    default:
      return refuse(shape, "this is not a shape that URDF has.");
  }
}
