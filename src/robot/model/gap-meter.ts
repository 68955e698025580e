import type { CollisionModel } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { add, distance, origin } from "./geometry.js";
import type { Kinematics } from "./kinematics.js";
import type { Capsule } from "./model.js";

export type GapMeter = Omit<CollisionModel, "reach">;

/** Two bodies by index, or a body and the `table`. */
export interface Contact {
  readonly first: number;
  readonly second: number;
  readonly name: string;
}

export const table = -1;
/** A wider gap between two links is given as this, so that most pairs of a large robot cost only a test of spheres. */
const farMetres = 0.1;

/** A body's capsules by index, and a sphere around them. */
function linkOf(capsules: readonly Capsule[], body: number) {
  const shapes = [...capsules.keys()].filter((at) => capsules[at].body === body);
  const ends = shapes
    .map((at) => capsules[at])
    .flatMap(({ from, to, radius }) => [from, to].map((point) => ({ point, radius })));
  const centre = ends.reduce((sum, { point }) => add(sum, point, 1 / ends.length), origin);
  return {
    body,
    shapes,
    centre,
    radius: Math.max(...ends.map(({ point, radius }) => distance(point, centre) + radius)),
  };
}

export function createGapMeter(
  kinematics: Kinematics,
  capsules: readonly Capsule[],
  contacts: readonly Contact[],
  tableHeight: number,
): GapMeter {
  const pairs = [...new Set(contacts.map(({ name }) => name))];
  const places = new Map(pairs.map((name, at) => [name, at]));
  const pairOf = Int32Array.from(contacts, ({ name }) => places.get(name)!);
  const bodies = [...new Set(capsules.map(({ body }) => body))];
  const links = bodies.map((body) => linkOf(capsules, body));
  const firsts = Int32Array.from(contacts, ({ first }) => bodies.indexOf(first));
  const seconds = Int32Array.from(contacts, ({ second }) => (second === table ? table : bodies.indexOf(second)));
  const radii = Float64Array.from(capsules, ({ radius }) => radius);
  const linkRadii = Float64Array.from(links, ({ radius }) => radius);
  const localEnds = Float64Array.from(capsules.flatMap(({ from, to }) => [...from, ...to]));
  const localCentres = Float64Array.from(links.flatMap(({ centre }) => centre));
  const [ends, centres] = [localEnds.slice(), localCentres.slice()];
  const apart = new Float64Array(1);

  function areFar(first: number, second: number): boolean {
    let squared = 0;
    for (let row = 0; row < 3; row++) squared += (centres[3 * first + row] - centres[3 * second + row]) ** 2;
    return squared > (linkRadii[first] + linkRadii[second] + farMetres) ** 2;
  }

  function narrowToTable(shapes: readonly number[], gaps: Float64Array, pair: number): void {
    for (let at = 0; at < shapes.length; at++) {
      const lowest = Math.min(ends[6 * shapes[at] + 2], ends[6 * shapes[at] + 5]);
      gaps[pair] = Math.min(gaps[pair], lowest - tableHeight - radii[shapes[at]]);
    }
  }

  function narrowToLink(shapes: readonly number[], others: readonly number[], gaps: Float64Array, pair: number): void {
    for (let at = 0; at < shapes.length; at++) {
      for (let other = 0; other < others.length; other++) {
        measureSegments(ends, 6 * shapes[at], 6 * others[other], apart);
        gaps[pair] = Math.min(gaps[pair], apart[0] - radii[others[other]] - radii[shapes[at]]);
      }
    }
  }

  const widest = new Float64Array(pairs.length).fill(farMetres);
  for (const [at, { second }] of contacts.entries()) if (second === table) widest[pairOf[at]] = Infinity;
  return {
    pairs,
    measureGaps(position, gaps) {
      kinematics.update(position);
      for (let end = 0; end < 2 * capsules.length; end++) {
        kinematics.place(capsules[end >> 1].body, localEnds, 3 * end, ends, 3 * end);
      }
      for (let at = 0; at < links.length; at++) kinematics.place(links[at].body, localCentres, 3 * at, centres, 3 * at);
      gaps.set(widest);
      for (let at = 0; at < pairOf.length; at++) {
        const first = firsts[at];
        const second = seconds[at];
        if (second === table) narrowToTable(links[first].shapes, gaps, pairOf[at]);
        else if (!areFar(first, second)) narrowToLink(links[first].shapes, links[second].shapes, gaps, pairOf[at]);
      }
    },
  };
}

/** Writes the distance between the segments at `ends[p]` and `ends[q]`. Returning it would allocate a number. */
function measureSegments(ends: Float64Array, p: number, q: number, apart: Float64Array): void {
  // The segments are P + s u and Q + t v for s and t from 0 to 1, and w is P - Q. These are their dot products.
  let uu = 0,
    uv = 0,
    vv = 0,
    uw = 0,
    vw = 0,
    ww = 0;
  for (let row = 0; row < 3; row++) {
    const u = ends[p + 3 + row] - ends[p + row];
    const v = ends[q + 3 + row] - ends[q + row];
    const w = ends[p + row] - ends[q + row];
    uu += u * u;
    uv += u * v;
    vv += v * v;
    uw += u * w;
    vw += v * w;
    ww += w * w;
  }
  // Take the lines' nearest s, then the best t for it, then the best s for that. `tiny` covers parallels and spheres.
  const tiny = 1e-18;
  const guess = clamp((uv * vw - vv * uw) / Math.max(uu * vv - uv * uv, tiny), 0, 1);
  const t = clamp((uv * guess + vw) / (vv + tiny), 0, 1);
  const s = clamp((uv * t - uw) / (uu + tiny), 0, 1);
  apart[0] = Math.sqrt(Math.max(0, ww + s * (s * uu + 2 * uw) + t * (t * vv - 2 * vw) - 2 * s * t * uv));
}
