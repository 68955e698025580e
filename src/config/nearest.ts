function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) next.push(Math.min(row[j] + Number(a[i] !== b[j]), row[j + 1] + 1, next[j] + 1));
    row = next;
  }
  return row[b.length];
}

/** What to tell someone who typed `typed` where one of `known` belongs: the nearest, or else all of them. */
export function suggest(typed: string, known: readonly string[]): string {
  const word = typed.slice(0, 64).toLowerCase();
  const [nearest] = known
    .map((name) => ({ name, distance: editDistance(word, name.toLowerCase()) }))
    .filter(({ name, distance }) => distance <= Math.ceil(name.length / 3) || overlaps(word, name.toLowerCase()))
    .sort((a, b) => a.distance - b.distance);
  return nearest ? `Did you mean "${nearest.name}"?` : `Expected one of: ${known.join(", ") || "(none)"}.`;
}

/** The key of `block` that is one slip of the fingers from `wanted`: a letter lost, added, changed or moved. */
export function misspellingOf(wanted: string, block: unknown): string | undefined {
  if (typeof block !== "object" || block === null || wanted.length < 2 || wanted in block) return undefined;
  const sorted = (word: string): string => word.toLowerCase().split("").sort().join("");
  return Object.keys(block)
    .filter((key) => Math.abs(key.length - wanted.length) < 2)
    .find((key) => editDistance(key, wanted) === 1 || sorted(key) === sorted(wanted));
}

/** Catches `vel` and `max_velocity` for `velocity`. */
function overlaps(a: string, b: string): boolean {
  return Math.min(a.length, b.length) >= 3 && (a.includes(b) || b.includes(a));
}
