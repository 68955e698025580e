import type { Range } from "../../core/limits.js";
import { add, axes, distance, unit, vectorAt } from "./geometry.js";
import { limitedRange, readActuator } from "./mjcf-actuators.js";
import { MjcfContext } from "./mjcf-context.js";
import { capsuleAround, collides } from "./mjcf-shapes.js";
import type { Body, Capsule, ModelJoint, RobotModel, Site, Vector } from "./model.js";
import { childrenNamed, number, numbers, refuse, required, section, type XmlElement } from "./xml.js";

const jointTypes = ["hinge", "slide", "ball", "free"] as const;

/** Reads an MJCF tree whose includes are expanded. */
export function readMjcf(root: XmlElement): RobotModel {
  const context = new MjcfContext(root);
  const meshes = meshesByName(root);
  const bodies: Body[] = [];
  const joints: ModelJoint[] = [];
  const sites: Site[] = [];
  const capsules: Capsule[] = [];

  function readContents(parent: XmlElement, body: number, inheritedClass?: string): void {
    const childClass = parent.attributes.childclass ?? inheritedClass;
    const isNested = ({ tag }: XmlElement): boolean => tag === "body" || tag === "frame";
    for (const child of parent.children.filter((element) => !isNested(element))) {
      const element = context.withDefaults(child, childClass);
      if (child.tag === "joint" || child.tag === "freejoint") {
        if (parent.tag !== "body") refuse(child, "a joint must be directly inside a body.");
        const twin = joints.find(({ name }) => name === child.attributes.name);
        if (twin) refuse(child, `the name is already used at ${twin.where}.`);
        joints.push(readJoint(element, body, root, context));
      } else if (child.tag === "site" && child.attributes.name) {
        sites.push({ name: child.attributes.name, body, position: sitePosition(element, context) });
      } else if (child.tag === "geom" && body >= 0 && collides(element)) {
        const shape = capsuleAround(element, context, meshes);
        if (shape) capsules.push({ body, ...shape });
      } else if (child.tag === "attach" || child.tag === "replicate") {
        refuse(child, "this is not supported. Open the model in MuJoCo and save it, which writes it out in full.");
      }
    }
    // A frame is read as a body that is fixed to its parent.
    for (const child of parent.children.filter(isNested)) {
      const name = child.attributes.name ?? (child.tag === "frame" ? bodies[body]?.name : null) ?? child.where;
      bodies.push({ name, parent: body, position: context.position(child), orientation: context.orientation(child) });
      readContents(child, bodies.length - 1, childClass);
    }
  }
  for (const world of childrenNamed(root, "worldbody")) readContents(world, -1);

  const overlapping = section(root, "contact")
    .filter(({ tag }) => tag === "exclude")
    .map((pair) => [required(pair, "body1"), required(pair, "body2")] as const);
  return { name: root.attributes.model ?? "robot", bodies, joints, sites, capsules, overlapping };
}

function readJoint(element: XmlElement, body: number, root: XmlElement, context: MjcfContext): ModelJoint {
  const { name = "", type: written = element.tag === "freejoint" ? "free" : "hinge" } = element.attributes;
  const type =
    jointTypes.find((known) => known === written) ??
    refuse(element, `type is "${written}", but should be one of ${jointTypes.join(", ")}.`);
  const axis = vectorAt(numbers(element, "axis", 3) ?? axes.z);
  if (distance(axis) === 0 && (type === "hinge" || type === "slide")) refuse(element, "its axis has no direction.");
  const scale = type === "slide" ? 1 : context.radiansPerUnit;

  const [drive] = section(root, "actuator").flatMap((actuator, index) =>
    actuator.attributes.joint === name ? (readActuator(context.withDefaults(actuator), index) ?? []) : [],
  );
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
    range: limitedRange(element, "range", "limited", scale),
    softRange: null,
    velocity: null,
    effort: Number.isFinite(effort) ? effort : null,
    mimic: readMimic(name, root),
    actuator: drive?.actuator ?? null,
  };
}

function largestMagnitude([low, high]: Range): number {
  return Math.max(Math.abs(low), Math.abs(high));
}

/** An equality makes its first joint follow its second, unless only the first has an actuator. */
function readMimic(name: string, root: XmlElement): ModelJoint["mimic"] {
  const isDriven = (joint: string): boolean => section(root, "actuator").some((it) => it.attributes.joint === joint);
  for (const equality of section(root, "equality")) {
    const { joint1, joint2, active } = equality.attributes;
    if (equality.tag !== "joint" || joint2 === undefined || active === "false") continue;
    const [offset, multiplier = 1] = numbers(equality, "polycoef", 1, 5) ?? [0];
    if (!isDriven(joint1) || isDriven(joint2)) {
      if (joint1 === name) return { joint: joint2, multiplier, offset };
    } else if (joint2 === name) {
      return { joint: joint1, multiplier: 1 / multiplier, offset: -offset / multiplier };
    }
  }
  return null;
}

function sitePosition(site: XmlElement, context: MjcfContext): Vector {
  const ends = numbers(site, "fromto", 6);
  return ends ? add(vectorAt(ends), add(vectorAt(ends, 3), vectorAt(ends), -1), 0.5) : context.position(site);
}

/** The vertices of each mesh that has them in the text itself. */
function meshesByName(root: XmlElement): Map<string, Vector[]> {
  const meshes = new Map<string, Vector[]>();
  for (const mesh of section(root, "asset").filter(({ tag }) => tag === "mesh")) {
    const values = numbers(mesh, "vertex", 12, Infinity);
    if (!values) continue;
    const [x, y, z] = numbers(mesh, "scale", 3) ?? [1, 1, 1];
    const vertex = (at: number): Vector => [x * values[at], y * values[at + 1], z * values[at + 2]];
    meshes.set(
      required(mesh, "name"),
      Array.from({ length: values.length / 3 }, (_, index) => vertex(3 * index)),
    );
  }
  return meshes;
}
