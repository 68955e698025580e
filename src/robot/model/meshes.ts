import { win32 } from "node:path";
import type { Reporter } from "../../core/reporter.js";
import { add, distance, origin } from "./geometry.js";
import { MjcfContext } from "./mjcf-context.js";
import { childrenNamed, descendants, element, number, prune, section, settings, type XmlElement } from "./xml.js";

/** The corners of the convex hull of a `<mesh>`, or null if its file cannot be had. */
export type HullReader = (mesh: XmlElement) => number[] | null;

/**
 * Frees an MJCF tree of the files that it refers to. A mesh that collides or gives mass is kept as its convex hull.
 * Other meshes and picture textures are only for looks and are dropped, and the collision shapes are shown instead.
 */
export function inlineMeshes(root: XmlElement, readHull: HullReader, report?: Reporter): void {
  const context = new MjcfContext(root);
  const meshFiles = new Map<string, XmlElement>();
  for (const mesh of section(root, "asset").filter(({ tag, attributes }) => tag === "mesh" && attributes.file)) {
    mesh.attributes.name ??= win32.parse(mesh.attributes.file).name;
    meshFiles.set(mesh.attributes.name, mesh);
  }
  const missing = new Set<string>();
  const { inertiafromgeom = "auto", inertiagrouprange } = settings(root, "compiler");

  function tryInlining(mesh: XmlElement): boolean {
    const { file } = mesh.attributes;
    if (file === undefined || missing.has(file)) return file === undefined;
    const corners = readHull(mesh);
    if (corners && corners.length >= 12) {
      const { file: _file, content_type: _type, ...kept } = context.withDefaults(mesh).attributes;
      for (const name of Object.keys(mesh.attributes)) delete mesh.attributes[name];
      Object.assign(mesh.attributes, kept, { vertex: corners.join(" ") });
    } else {
      missing.add(file);
    }
    return !missing.has(file);
  }

  function visit(body: XmlElement, inheritedClass?: string, inFrameOfMassive = false): void {
    const childClass = body.attributes.childclass ?? inheritedClass;
    const statesMass = inertiafromgeom !== "true" && childrenNamed(body, "inertial").length > 0;
    const hasOwnMass = body.tag === "frame" ? inFrameOfMassive : body.tag === "worldbody" || statesMass;
    let lostShape = false;
    body.children = body.children.filter((child) => {
      if (child.tag === "body" || child.tag === "frame") visit(child, childClass, hasOwnMass);
      if (child.tag !== "geom") return true;
      const geom = context.withDefaults(child, childClass);
      const mesh = meshFiles.get(geom.attributes.mesh);
      const collides = context.collides(geom);
      // Group 0 is drawn. With `inertiagrouprange`, the group also decides which shapes have mass.
      if (collides && meshFiles.size > 0 && !inertiagrouprange) child.attributes.group = "0";
      if (!mesh) return true;
      if (!collides && (hasOwnMass || (number(geom, "mass") ?? number(geom, "density")) === 0)) return false;
      const kept = tryInlining(mesh);
      lostShape ||= !kept && collides;
      return kept;
    });
    if (lostShape && body.tag === "body") body.children.push(...standInRods(body, context));
  }
  for (const world of childrenNamed(root, "worldbody")) visit(world);

  dropPictureTextures(root);
  prune(root, ({ tag, attributes }) => tag === "skin" || (tag === "mesh" && "file" in attributes));
  if (missing.size > 0) {
    const files = `${missing.size} of the model's meshes, such as ${[...missing][0]}, cannot be read as STL or OBJ.`;
    report?.(`${files} Thin rods stand in for those links, so the gate does not know their full shape.`);
  }
}

/** Rods from a body's origin to each child's, or through its centre of mass. They touch the scene, not each other. */
function standInRods(body: XmlElement, context: MjcfContext): XmlElement[] {
  const children = childrenNamed(body, "body").map((child) => context.position(child));
  const beyondCentre = childrenNamed(body, "inertial").map((inertial) => add(origin, context.position(inertial), 2));
  return (children.length > 0 ? children : beyondCentre)
    .filter((end) => distance(end) > 0.01)
    .map((end) => {
      const shape = { type: "capsule", fromto: [...origin, ...end], size: distance(end) / 10 };
      return element("geom", { class: "main", ...shape, contype: 0, conaffinity: 1, group: 0 }, [], body.where);
    });
}

function dropPictureTextures(root: XmlElement): void {
  const isPicture = ({ tag, attributes }: XmlElement): boolean =>
    tag === "texture" && Object.keys(attributes).some((name) => name.startsWith("file"));
  const pictures = section(root, "asset").filter(isPicture);
  const names = new Set(pictures.map(({ attributes }) => attributes.name ?? win32.parse(attributes.file ?? "").name));
  prune(root, (it) => isPicture(it) || (it.tag === "layer" && names.has(it.attributes.texture)));
  for (const { attributes } of descendants(root)) if (names.has(attributes.texture)) delete attributes.texture;
}
