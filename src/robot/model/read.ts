import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { readInput, readInputText } from "../../config/files.js";
import type { Reporter } from "../../core/reporter.js";
import { hullCorners, meshVertices } from "./mesh-file.js";
import { inlineMeshes } from "./meshes.js";
import { readMjcf } from "./mjcf.js";
import type { ModelFile, RobotModel } from "./model.js";
import { convertUrdf } from "./urdf.js";
import { childrenNamed, formatXml, parseXml, refuse, required, settings, type XmlElement } from "./xml.js";

const maxModelBytes = 16 * 2 ** 20;
const maxMeshBytes = 256 * 2 ** 20;

/** Reads an MJCF or URDF file. `report` is told of meshes that are missing. */
export function readModel(path: string, report?: Reporter): RobotModel {
  return load(path, report).model;
}

/** As `readModel`, but gives the model as one MJCF text to store or simulate. */
export function readModelFile(path: string, report?: Reporter): ModelFile {
  return { name: basename(path), xml: formatXml(load(path, report).root) };
}

export function parseModel({ name, xml }: ModelFile): RobotModel {
  return readMjcf(parseXml(xml, name));
}

function load(path: string, report?: Reporter): { root: XmlElement; model: RobotModel } {
  const written = readXml(path);
  if (written.tag !== "mujoco" && written.tag !== "robot") {
    refuse(written, "a model starts with <mujoco> (MJCF) or <robot> (URDF).");
  }
  const urdf = written.tag === "robot" ? convertUrdf(written) : null;
  const root = urdf?.root ?? written;
  expandIncludes(root, path, path, new Set([resolve(path)]));

  const { assetdir = "", meshdir = assetdir } = settings(root, "compiler");
  const readHull = (file: string): number[] | null => {
    const found = meshPlaces(resolve(dirname(path), meshdir), file).find((place) => existsSync(place));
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

function readXml(path: string): XmlElement {
  return parseXml(readInputText(path, maxModelBytes), path);
}

/** MuJoCo looks for an included file beside the main one, and then beside the one that includes it. */
function expandIncludes(parent: XmlElement, file: string, mainFile: string, seen: Set<string>): void {
  parent.children = parent.children.flatMap((child) => {
    if (child.tag !== "include") {
      expandIncludes(child, file, mainFile, seen);
      return child;
    }
    const name = required(child, "file");
    const path =
      [mainFile, file].map((it) => (isAbsolute(name) ? name : join(dirname(it), name))).find((it) => existsSync(it)) ??
      refuse(child, `there is no file "${name}" beside ${basename(mainFile)}.`);
    if (seen.has(resolve(path))) refuse(child, `"${name}" is already included.`);
    const included = readXml(path);
    expandIncludes(included, path, mainFile, seen.add(resolve(path)));
    return included.children;
  });
}

/** A `package://NAME/PATH` is looked for in each folder from the model's upwards, with and without its name. */
function meshPlaces(folder: string, file: string): string[] {
  const [, name, path] = /^package:\/\/([^/]+)\/(.*)$/.exec(file) ?? [];
  if (!path) return [resolve(folder, file.replace(/^file:\/\//, ""))];
  const above = dirname(folder) === folder ? [] : meshPlaces(dirname(folder), file);
  return [join(folder, path), join(folder, name, path), ...above];
}
