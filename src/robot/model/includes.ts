import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { readInputText } from "../../config/files.js";
import { descendants, fileOf, maxDepth, maxTags, parseXml, refuse, required, type XmlElement } from "./xml.js";

export const maxModelBytes = 16 * 2 ** 20;

/** An XML file with the contents of each `<include>` in its place. The limits on one file hold for the whole. */
export function readWithIncludes(mainFile: string): XmlElement {
  const seen = new Set<string>();
  let letters = 0;
  let elements = 0;

  function read(path: string, depth: number): XmlElement {
    seen.add(resolve(path));
    const text = readInputText(path, maxModelBytes);
    const root = parseXml(text, path);
    letters += text.length;
    elements += descendants(root).length;
    if (letters > maxModelBytes || elements > maxTags) {
      refuse(root, `with this file the model is past its limit of ${maxModelBytes} bytes or ${maxTags} elements.`);
    }
    expand(root, depth);
    return root;
  }

  function expand(parent: XmlElement, depth: number): void {
    if (depth > maxDepth) refuse(parent, `elements and includes are nested more than ${maxDepth} deep.`);
    parent.children = parent.children.flatMap((child) => {
      if (child.tag === "include") return read(locate(child), depth + 1).children;
      expand(child, depth + 1);
      return child;
    });
  }

  /** MuJoCo looks beside the main file, and then beside the one that includes it. */
  function locate(include: XmlElement): string {
    const name = required(include, "file").replaceAll("\\", "/");
    const places = isAbsolute(name) ? [name] : [mainFile, fileOf(include)].map((file) => join(dirname(file), name));
    const path =
      places.find((place) => existsSync(place)) ??
      refuse(include, `there is no file "${name}" beside ${basename(mainFile)}.`);
    return seen.has(resolve(path)) ? refuse(include, `"${name}" is already included.`) : path;
  }

  return read(mainFile, 0);
}
