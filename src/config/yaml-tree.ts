// Checks of a parsed document that come before its values are built. The library's own take quadratic time, and let
// aliases of empty lists through.
import { isAlias, isCollection, isNode, isPair, isScalar, type Node, type YAMLMap } from "yaml";

export const mostDepth = 32;
export const tooDeep = `nested more than ${mostDepth} levels deep`;
const mostLinks = 2000;
const mostCharacters = 2 ** 20;

/** Of a value, with its aliases written out. */
interface Extent {
  readonly characters: number;
  readonly depth: number;
}

type Refuse = (node: Node, cause: string) => never;

function checkKeys({ items }: YAMLMap, refuse: Refuse): void {
  const seen = new Set<string>();
  for (const { key } of items) {
    if (isCollection(key)) refuse(key, "expected a key, found a list or a block of keys");
    // A merge key is a symbol, and may come twice.
    if (!isScalar(key) || typeof key.value === "symbol") continue;
    const name = String(key.value);
    if (seen.has(name)) refuse(key, `the key ${JSON.stringify(name)} is written twice`);
    seen.add(name);
  }
}

export function checkTree(root: unknown, refuse: Refuse): void {
  const anchors = new Map<string, Extent>();
  let links = 0;

  function measure(node: unknown): Extent {
    if (!isNode(node)) return { characters: 0, depth: 0 };
    if ((isAlias(node) || node.anchor) && ++links > mostLinks)
      refuse(node, `more than ${mostLinks} anchors and aliases`);
    if (isAlias(node)) return anchors.get(node.source) ?? refuse(node, `"*${node.source}" has no anchor before it`);
    // An alias inside its own anchor nests without end.
    if (node.anchor) anchors.set(node.anchor, { characters: 0, depth: Infinity });
    const extent = { characters: isScalar(node) ? 1 + String(node.value).length : 1, depth: 0 };
    if (isCollection(node)) {
      if (isPair(node.items[0])) checkKeys(node as YAMLMap, refuse);
      for (const child of node.items.flatMap((item) => (isPair(item) ? [item.key, item.value] : item))) {
        const { characters, depth } = measure(child);
        extent.characters += characters;
        extent.depth = Math.max(extent.depth, depth + 1);
      }
    }
    if (extent.depth > mostDepth) refuse(node, tooDeep);
    if (extent.characters > mostCharacters)
      refuse(node, `its aliases expand to more than ${mostCharacters} characters`);
    if (node.anchor) anchors.set(node.anchor, extent);
    return extent;
  }

  measure(root);
}
