import { add, vectorAt } from "./geometry.js";
import { MjcfContext } from "./mjcf-context.js";
import { readJoints, type WrittenJoint } from "./mjcf-joints.js";
import { capsuleAround, meshesByName } from "./mjcf-shapes.js";
import type { Body, Capsule, RobotModel, Site, Vector } from "./model.js";
import { childrenNamed, numbers, refuse, required, section, type XmlElement } from "./xml.js";

/** Of bodies, and of joints. Finding which links can meet takes time as their square. */
export const maxParts = 2000;

/** Reads an MJCF tree whose includes are expanded. */
export function readMjcf(root: XmlElement): RobotModel {
  const context = new MjcfContext(root);
  const meshes = meshesByName(root, context);
  const bodies: Body[] = [];
  const written: WrittenJoint[] = [];
  const sites: Site[] = [];
  const capsules: Capsule[] = [];

  function readContents(parent: XmlElement, body: number, inheritedClass?: string): void {
    const childClass = parent.attributes.childclass ?? inheritedClass;
    const isNested = ({ tag }: XmlElement): boolean => tag === "body" || tag === "frame";
    for (const child of parent.children.filter((element) => !isNested(element))) {
      const element = context.withDefaults(child, childClass);
      if (child.tag === "joint" || child.tag === "freejoint") {
        if (parent.tag !== "body") refuse(child, "a joint must be directly inside a body.");
        if (written.push({ element, body }) > maxParts) refuse(child, `a model may have up to ${maxParts} joints.`);
      } else if (child.tag === "site" && child.attributes.name) {
        sites.push({ name: child.attributes.name, body, position: sitePosition(element, context) });
      } else if (child.tag === "geom" && body >= 0 && context.collides(element)) {
        const shape = capsuleAround(element, context, meshes);
        if (shape) capsules.push({ body, ...shape });
      } else if (child.tag === "attach" || child.tag === "replicate") {
        refuse(child, "this is not supported. Open the model in MuJoCo and save it, which writes it out in full.");
      }
    }
    // A frame is read as a body that is fixed to its parent.
    for (const child of parent.children.filter(isNested)) {
      const name = child.attributes.name ?? (child.tag === "frame" ? bodies[body]?.name : null) ?? child.where;
      if (bodies.length === maxParts) refuse(child, `a model may have up to ${maxParts} bodies.`);
      const isNamed = "name" in child.attributes;
      bodies.push({
        name,
        isNamed,
        parent: body,
        position: context.position(child),
        orientation: context.orientation(child),
      });
      readContents(child, bodies.length - 1, childClass);
    }
  }
  for (const world of childrenNamed(root, "worldbody")) readContents(world, -1);

  const joints = readJoints(written, root, context);
  const overlapping = section(root, "contact")
    .filter(({ tag }) => tag === "exclude")
    .map((pair) => [required(pair, "body1"), required(pair, "body2")] as const);
  return { name: root.attributes.model ?? "robot", bodies, joints, sites, capsules, overlapping };
}

function sitePosition(site: XmlElement, context: MjcfContext): Vector {
  const ends = numbers(site, "fromto", 6);
  return ends ? add(vectorAt(ends), add(vectorAt(ends, 3), vectorAt(ends), -1), 0.5) : context.position(site);
}
