import { Document, isScalar, visit, type Node, type Pair, type YAMLMap } from "yaml";

export interface Remarks {
  readonly heading: string;
  /** For a top-level key, the lines above it. */
  readonly above: Readonly<Record<string, string>>;
  /** For the value at a path, what follows it on its line. */
  readonly beside?: readonly (readonly [path: (string | number)[], remark: string])[];
  readonly ending?: string;
}

/** YAML with comments. Lists of plain values, and mappings at `inline` levels deep or more, go on one line. */
export function commentedYaml(value: object, remarks: Remarks, inline: number): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  const indented = (text: string): string => text.replace(/^/gm, " ");
  visit(document, {
    Seq: (_, list) => void (list.flow = list.items.every(isScalar)),
    Map: (_, map, ancestors) => void (map.flow = ancestors.filter((it) => "items" in it).length >= inline),
  });
  for (const { key } of (document.contents as YAMLMap).items as Pair<Node & { value: string }>[]) {
    const lines = remarks.above[key.value];
    if (lines) Object.assign(key, { commentBefore: indented(lines), spaceBefore: true });
  }
  for (const [path, remark] of remarks.beside ?? []) {
    (document.getIn(path, true) as Node).comment = indented(remark.replace(/\s+/g, " "));
  }
  document.commentBefore = indented(remarks.heading);
  if (remarks.ending) document.comment = indented(remarks.ending);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
