import type { Link } from "../link.js";
import { listIds, ServoBus } from "./bus.js";
import type { Family } from "./family.js";

/** Servos that answer in one maker's protocol at one baud rate. */
export interface Discovery {
  readonly family: Family;
  readonly baud: number;
  readonly ids: readonly number[];
}

/** Most servos have a low id, so a first look at these picks the rates that are worth a full scan. */
const likelyIdCount = 21;
/** Well over a USB adapter's 16 ms. */
const waitSeconds = 0.1;

function idsBelow(count: number): number[] {
  return Array.from({ length: count }, (_, id) => id);
}

/** Tries every id, at `baud` or else at every rate. It only reads, and leaves the link at any rate. */
export async function discoverServos(link: Link, families: readonly Family[], baud?: number): Promise<Discovery[]> {
  const settings = families.flatMap((family) =>
    [...family.baudCodes.keys()].filter((rate) => rate === (baud ?? rate)).map((rate) => ({ family, baud: rate })),
  );
  const found: Discovery[] = [];
  for (const isFirstLook of [true, false]) {
    for (const { family, baud } of settings) {
      await link.setBaud(baud);
      const bus = new ServoBus(link, family);
      // A port with no real wire behind it answers alike at every rate.
      const known = found.flatMap((discovery) => (discovery.family === family ? discovery.ids : []));
      const scan = async (count: number): Promise<number[]> =>
        [...(await bus.scan(idsBelow(count), waitSeconds)).keys()].filter((id) => !known.includes(id));
      const likely = isFirstLook ? await scan(likelyIdCount) : [];
      if (isFirstLook && likely.length === 0) continue;
      const ids = [...new Set([...likely, ...(await scan(family.highestId + 1))])].sort((a, b) => a - b);
      if (ids.length > 0) found.push({ family, baud, ids });
    }
    if (found.length > 0) break;
  }
  return found;
}

export function describeDiscovery({ family, baud, ids }: Discovery): string {
  return `${family.name} ${listIds(ids)} at ${baud} baud`;
}
