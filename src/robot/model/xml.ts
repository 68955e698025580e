import { DOMParser, type Element, type Node } from "@xmldom/xmldom";
import { InputError } from "../../core/errors.js";

export const maxDepth = 500;
/** About fifty times a humanoid with its scene. The parser needs over a kilobyte for each. */
export const maxTags = 100_000;
const maxAttributes = 300_000;

/** An XML element without its text and comments, which neither MJCF nor URDF uses. */
export interface XmlElement {
  readonly tag: string;
  readonly attributes: Record<string, string>;
  children: XmlElement[];
  /** "file:line", for messages. */
  readonly where: string;
}

export function parseXml(text: string, file: string): XmlElement {
  // Robot tools accept blank lines before the declaration, and comments with "--" in them.
  const lenient = text.replace(/<\?xml[^<>]*>|<!--[^]*?(?:-->|$)/g, (skipped) => skipped.replace(/[^\n]+/g, ""));
  if (lenient.split(/<(?!\/)/, maxTags + 2).length > maxTags + 1) {
    throw new InputError(`${file}: it has more than ${maxTags} elements, which is the limit.`);
  }
  if (lenient.split("=", maxAttributes + 2).length > maxAttributes + 1) {
    throw new InputError(`${file}: it has more than ${maxAttributes} attributes, which is the limit.`);
  }
  let problem: string | undefined;
  const parser = new DOMParser({
    onError: (level, message, context: { locator?: { lineNumber?: number } }) => {
      if (level !== "warning") problem ??= `${file}:${context.locator?.lineNumber || 1}: not valid XML: ${message}`;
    },
  });
  try {
    const root = parser.parseFromString(lenient, "text/xml").documentElement;
    if (root && !problem) return convert(root, file, 0);
  } catch (error) {
    if (!problem) throw error;
  }
  throw new InputError(problem);
}

function convert(node: Element, file: string, depth: number): XmlElement {
  const where = `${file}:${node.lineNumber}`;
  if (depth > maxDepth) throw new InputError(`${where}: elements are nested more than ${maxDepth} deep.`);
  const isElement = (child: Node): child is Element => child.nodeType === child.ELEMENT_NODE;
  return {
    tag: node.tagName,
    attributes: Object.fromEntries(Array.from(node.attributes, ({ name, value }) => [name, value])),
    children: Array.from(node.childNodes)
      .filter(isElement)
      .map((child) => convert(child, file, depth + 1)),
    where,
  };
}

export function formatXml({ tag, attributes, children }: XmlElement): string {
  const escape = (text: string): string => text.replace(/[&<>"]/g, (letter) => `&#${letter.charCodeAt(0)};`);
  const head = [tag, ...Object.entries(attributes).map(([name, value]) => `${name}="${escape(value)}"`)].join(" ");
  return children.length === 0 ? `<${head}/>` : [`<${head}>`, ...children.map(formatXml), `</${tag}>`].join("\n");
}

/** For each line of `formatXml`'s text, where its element was written. */
export function placesOf({ where, children }: XmlElement, places: string[] = []): string[] {
  places.push(where);
  for (const child of children) placesOf(child, places);
  if (children.length > 0) places.push(where);
  return places;
}

type AttributeValue = string | number | readonly number[] | null | undefined;

/** A new element. An attribute given null or undefined is left out. */
export function element(
  tag: string,
  values: Readonly<Record<string, AttributeValue>> = {},
  children: XmlElement[] = [],
  where = "",
): XmlElement {
  const attributes: Record<string, string> = {};
  for (const [name, value] of Object.entries(values)) {
    if (value !== null && value !== undefined) attributes[name] = [value].flat().join(" ");
  }
  return { tag, attributes, children, where };
}

export function childrenNamed(parent: XmlElement, tag: string): XmlElement[] {
  return parent.children.filter((child) => child.tag === tag);
}

/** The elements within every top-level `tag`: MJCF lets a section appear many times. */
export function section(root: XmlElement, tag: string): XmlElement[] {
  return childrenNamed(root, tag).flatMap(({ children }) => children);
}

/** The attributes of every top-level `tag`, later ones winning. */
export function settings(root: XmlElement, tag: string): Partial<Record<string, string>> {
  return Object.fromEntries(childrenNamed(root, tag).flatMap(({ attributes }) => Object.entries(attributes)));
}

export function descendants(parent: XmlElement, found: XmlElement[] = []): XmlElement[] {
  for (const child of parent.children) {
    found.push(child);
    descendants(child, found);
  }
  return found;
}

/** The path of the file in which an element is written. */
export function fileOf({ where }: XmlElement): string {
  return where.slice(0, where.lastIndexOf(":"));
}

/** Removes, at any depth, the elements that `unwanted` picks. */
export function prune(parent: XmlElement, unwanted: (element: XmlElement) => boolean): void {
  parent.children = parent.children.filter((child) => !unwanted(child));
  for (const child of parent.children) prune(child, unwanted);
}

export function refuse({ where, tag, attributes }: XmlElement, cause: string): never {
  throw new InputError(`${where}: ${attributes.name ? `${tag} "${attributes.name}"` : `<${tag}>`}: ${cause}`);
}

export function required(owner: XmlElement, name: string): string {
  return owner.attributes[name] ?? refuse(owner, `the attribute "${name}" is missing.`);
}

/** An attribute's numbers, of which there must be from `least` to `most`. Null if it is absent. */
export function numbers(owner: XmlElement, name: string, least: number, most = least): number[] | null {
  const text = owner.attributes[name]?.trim();
  if (!text) return null;
  const values = text.split(/\s+/).map(Number);
  if (values.length >= least && values.length <= most && values.every(Number.isFinite)) return values;
  const expected = most === 1 ? "a number" : `${least === most ? "" : "at least "}${least} numbers with spaces between`;
  const advice = text.includes("${") ? " This is a xacro file: run xacro on it first." : "";
  return refuse(owner, `${name} is "${text.slice(0, 80)}", but should be ${expected}.${advice}`);
}

export function number(owner: XmlElement, name: string): number | null {
  return numbers(owner, name, 1)?.[0] ?? null;
}
