import { Composer, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import type { Document, Tags } from "yaml";
import { InputError, messageOf } from "../core/errors.js";
import { readInputText } from "./files.js";
import type { KeyPath } from "./problems.js";
import { checkTree, mostDepth, tooDeep } from "./yaml-tree.js";

/** Readers of tagged values, such as `{ "!degrees": (text) => (Number(text) * Math.PI) / 180 }`. */
export type TagReaders = Readonly<Record<string, (text: string) => unknown>>;

export interface ParsedYaml {
  readonly value: unknown;
  /** With its comments, for writing an edited copy. */
  readonly document: Document;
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

const mostBytes = 256 * 1024;

/** Text pasted from a web page has no-break spaces where YAML needs spaces, and a lone CR is a line break too. */
function withPlainSpacing(text: string): string {
  return text.replace(/\r(?!\n)/g, "\n").replace(/(?:^|[:,-])[ \u00a0]+/gm, (gap) => gap.replaceAll("\u00a0", " "));
}

/** Stops as soon as the text nests too deeply, where `parseDocument` would go on until the stack ran out. */
function* tokensOf(text: string, lines: LineCounter, refuse: (offset: number, cause: string) => never) {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > 2 * mostDepth) refuse(parser.offset, tooDeep);
  }
  yield* parser.end();
}

/** `place` words a line number for an error. */
export function parseYaml(text: string, place: (line: number) => string, tags: TagReaders = {}): ParsedYaml {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lines.linePos(offset).line);
  const refuse = (offset: number, cause: string): never => {
    throw new InputError(`${place(lineAt(offset))}: ${cause}.`);
  };
  const customTags: Tags = [groupedNumber, ...Object.entries(tags).map(([tag, resolve]) => ({ tag, resolve }))];
  const composer = new Composer({ customTags, merge: true, uniqueKeys: false, logLevel: "error" });
  const [document, second] = composer.compose(tokensOf(withPlainSpacing(text), lines, refuse), true, text.length);

  const flaw = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (flaw) refuse(flaw.pos[0], `not valid YAML. ${flaw.message}`);
  if (second) refuse(second.range[0], 'not valid YAML. Expected one document, found a second after "---"');
  checkTree(document.contents, (node, cause) => refuse(node.range?.[0] ?? 0, cause));
  try {
    const value: unknown = document.toJS({ maxAliasCount: -1 });
    return { value, document, lineOf: (path) => lineAt(offsetOf(document, path)) };
  } catch (error) {
    return refuse(0, `not valid YAML. ${messageOf(error)}`);
  }
}

export function readYaml(file: string, tags?: TagReaders): ParsedYaml {
  return parseYaml(readInputText(file, mostBytes), (line) => `${file}:${line}`, tags);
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
