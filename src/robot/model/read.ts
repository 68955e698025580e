import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readInput } from "../../config/files.js";
import type { Reporter } from "../../core/reporter.js";
import { readWithIncludes } from "./includes.js";
import { hullCorners, meshVertices } from "./mesh-file.js";
import { inlineMeshes } from "./meshes.js";
import { readMjcf } from "./mjcf.js";
import type { ModelFile, RobotModel } from "./model.js";
import { checkSpelling } from "./spelling.js";
import { convertUrdf } from "./urdf.js";
import { childrenNamed, descendants, fileOf, formatXml, parseXml, placesOf, refuse, required } from "./xml.js";
import { settings, type XmlElement } from "./xml.js";

const maxMeshBytes = 256 * 2 ** 20;

/** Kept beside the `ModelFile` and not in it, since that is stored and must name no folder. */
let lastRead: { readonly xml: string; readonly places: readonly string[] } | undefined;

/** Reads an MJCF or URDF file. `report` is told of meshes that are missing. */
export function readModel(path: string, report?: Reporter): RobotModel {
  return load(path, report).model;
}

/** As `readModel`, but gives the model as one MJCF text to store or simulate. */
export function readModelFile(path: string, report?: Reporter): ModelFile {
  const { root } = load(path, report);
  lastRead = { xml: formatXml(root), places: placesOf(root) };
  return { name: basename(path), xml: lastRead.xml };
}

/** The user's "file:line" for an element parsed from `file`. Known only if this process has just read the model. */
export function writtenAt(file: ModelFile, where: string): string | undefined {
  const line = Number(where.slice(file.name.length + 1));
  return (lastRead?.xml === file.xml && lastRead.places[line - 1]) || undefined;
}

export function parseModel({ name, xml }: ModelFile): RobotModel {
  return readMjcf(parseXml(xml, name));
}

function load(path: string, report?: Reporter): { root: XmlElement; model: RobotModel } {
  const written = readWithIncludes(path);
  if (written.tag !== "mujoco" && written.tag !== "robot") {
    refuse(written, "a model starts with <mujoco> (MJCF) or <robot> (URDF).");
  }
  checkSpelling(written);
  const urdf = written.tag === "robot" ? convertUrdf(written) : null;
  const root = urdf?.root ?? written;
  for (const { tag, attributes } of descendants(root)) {
    // On a frame, MuJoCo takes either name.
    if (tag === "frame" && attributes.class) attributes.childclass ??= attributes.class;
  }

  const { assetdir = "", meshdir = assetdir, strippath } = settings(root, "compiler");
  const readHull = (mesh: XmlElement): number[] | null => {
    const file = required(mesh, "file").replaceAll("\\", "/");
    // As with an include, MuJoCo goes on to look beside the file that names the mesh.
    const found = [path, fileOf(mesh)]
      .flatMap((beside) => [resolve(dirname(beside), meshdir), resolve(dirname(beside))])
      .flatMap((folder) => [
        ...(strippath === "true" ? [join(folder, basename(file))] : []),
        ...meshPlaces(folder, file),
      ])
      .find((place) => existsSync(place));
    const vertices = found && meshVertices(found, readInput(found, maxMeshBytes));
    return vertices ? hullCorners(vertices) : null;
  };
  inlineMeshes(root, readHull, report);
  for (const { attributes } of childrenNamed(root, "compiler")) {
    for (const folder of ["assetdir", "meshdir", "texturedir"]) delete attributes[folder];
  }

  const model = readMjcf(root);
  const joints = model.joints.map((joint) => ({ ...joint, ...urdf?.limits.get(joint.name) }));
  return { root, model: { ...model, joints } };
}

/** A `package://NAME/PATH` is looked for in each folder from the model's upwards, with and without its name. */
function meshPlaces(folder: string, file: string): string[] {
  const [, name, path] = /^package:\/\/([^/]+)\/(.*)$/.exec(file) ?? [];
  if (!path) return [resolve(folder, file.replace(/^file:\/\//, ""))];
  const above = dirname(folder) === folder ? [] : meshPlaces(dirname(folder), file);
  return [join(folder, path), join(folder, name, path), ...above];
}
