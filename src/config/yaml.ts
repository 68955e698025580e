import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Tags } from "yaml";
import { InputError, messageOf } from "../core/errors.js";
import type { KeyPath } from "./problems.js";

const maxDepth = 32;
const maxAliases = 1000;

/** Readers of tagged values, such as `{ "!degrees": (text) => (Number(text) * Math.PI) / 180 }`. */
export type TagReaders = Readonly<Record<string, (text: string) => unknown>>;

export interface ParsedYaml {
  readonly value: unknown;
  /** The line of the key at `path`, or of its nearest ancestor that was written. */
  lineOf(path: KeyPath): number;
}

/** YAML 1.2 dropped `1_000_000`, but people still write it. */
const groupedNumber = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^[-+]?\d+(?:_\d+)+(?:\.\d*)?(?:[eE][-+]?\d+)?$/,
  resolve: (text: string) => Number(text.replaceAll("_", "")),
};

/** Text pasted from a web page has no-break spaces where YAML needs spaces, and a lone CR is a line break too. */
function withPlainSpacing(text: string): string {
  return text.replace(/\r(?!\n)/g, "\n").replace(/(?:^|[:,-])[ \u00a0]+/gm, (gap) => gap.replaceAll("\u00a0", " "));
}

/** `place` words a line number for an error. */
export function parseYaml(text: string, place: (line: number) => string, tags: TagReaders = {}): ParsedYaml {
  const lineCounter = new LineCounter();
  const customTags: Tags = [groupedNumber, ...Object.entries(tags).map(([tag, resolve]) => ({ tag, resolve }))];
  const document = parseDocument(withPlainSpacing(text), {
    lineCounter,
    customTags,
    merge: true,
    prettyErrors: false,
    logLevel: "error",
  });
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const lineOf = (path: KeyPath): number => lineAt(offsetOf(document, path));

  const flaw = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (flaw) {
    const cause = flaw.code === "MULTIPLE_DOCS" ? 'Expected one document, found a second after "---"' : flaw.message;
    throw new InputError(`${place(lineAt(flaw.pos[0]))}: not valid YAML. ${cause}.`);
  }
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: maxAliases });
  } catch (error) {
    throw new InputError(`${place(1)}: not valid YAML. ${messageOf(error)}.`);
  }
  const deep = pathTooDeep(value, []);
  if (deep) throw new InputError(`${place(lineOf(deep))}: nested more than ${maxDepth} levels deep.`);
  return { value, lineOf };
}

function pathTooDeep(value: unknown, path: KeyPath): KeyPath | undefined {
  if (path.length > maxDepth) return path;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, child] of Object.entries(value)) {
    const deep = pathTooDeep(child, [...path, key]);
    if (deep) return deep;
  }
  return undefined;
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) && node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key));
    const written = pair ? pair.key : isSeq(node) && node.items[Number(key)];
    if (!isNode(written)) break;
    offset = written.range?.[0] ?? offset;
    node = pair ? pair.value : written;
  }
  return offset;
}
