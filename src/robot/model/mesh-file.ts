import { extname } from "node:path";
import { add, cross, distance, dot, origin, unit, vectorAt } from "./geometry.js";
import type { Vector } from "./model.js";

/** How many directions the hull is probed in, and so the most corners that it keeps. */
const directions = 200;
/** As shares of a mesh's size: below the first it counts as flat, and is given the second. */
const thickness = { flat: 2e-5, given: 1e-3 };

/** The vertices (x, y, z, x, ...) of an STL or OBJ file. Null for any other kind. */
export function meshVertices(path: string, bytes: Buffer): Float32Array | null {
  const kind = extname(path).toLowerCase();
  if (kind !== ".stl" && kind !== ".obj") return null;
  const triangles = kind === ".stl" && bytes.length >= 84 ? bytes.readUInt32LE(80) : NaN;
  if (bytes.length === 84 + 50 * triangles) {
    return new Float32Array(9 * triangles).map((_, at) =>
      bytes.readFloatLE(96 + 50 * Math.floor(at / 9) + 4 * (at % 9)),
    );
  }
  const lines = bytes.toString("latin1").matchAll(/^[ \t]*(?:v|vertex)[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)/gm);
  return Float32Array.from(Array.from(lines, (line) => line.slice(1).map(Number)).flat());
}

/** The corners of the convex hull, which is all of a mesh that MuJoCo collides with, to about 1% of its size. */
export function hullCorners(vertices: Float32Array): number[] {
  const low = [Infinity, Infinity, Infinity];
  const high = [-Infinity, -Infinity, -Infinity];
  vertices.forEach((value, at) => {
    low[at % 3] = Math.min(low[at % 3], value);
    high[at % 3] = Math.max(high[at % 3], value);
  });
  const extents = high.map((most, axis) => most - low[axis]);
  const leastExtent = thickness.flat * Math.max(...extents);
  const corners = new Set<number>();
  for (let probe = 0; probe < directions; probe++) {
    // A Fibonacci spiral covers the sphere evenly; dividing by the extents keeps it even on a long or flat mesh.
    const height = 1 - (2 * probe + 1) / directions;
    const angle = probe * Math.PI * (3 - Math.sqrt(5));
    const ring = Math.sqrt(1 - height ** 2);
    const [x, y, z] = [ring * Math.cos(angle), ring * Math.sin(angle), height].map(
      (part, axis) => part / Math.max(extents[axis], leastExtent),
    );
    let farthest = -Infinity;
    let corner = 0;
    for (let at = 0; at < vertices.length; at += 3) {
      const reach = x * vertices[at] + y * vertices[at + 1] + z * vertices[at + 2];
      if (reach > farthest) [farthest, corner] = [reach, at];
    }
    corners.add(corner);
  }
  const rounded = (values: Iterable<number>): number[] => Array.from(values, (value) => +value.toPrecision(6));
  const points = vertices.length > 0 ? [...corners].map((at) => vectorAt(rounded(vertices.subarray(at, at + 3)))) : [];
  return [...points.flat(), ...rounded(apexIfFlat(points) ?? [])];
}

/** MuJoCo finds no hull of points in one plane, such as a label's, so they get one more just above their middle. */
function apexIfFlat(points: readonly Vector[]): Vector | null {
  if (points.length < 3) return null;
  const longest = (vectors: readonly Vector[]): Vector => vectors.reduce((a, b) => (distance(b) > distance(a) ? b : a));
  const offsets = points.map((point) => add(point, points[0], -1));
  const span = longest(offsets);
  const normal = unit(longest(offsets.map((offset) => cross(span, offset))));
  // Rounding goes by the distance from the origin.
  const size = distance(longest([span, ...points]));
  if (!offsets.every((offset) => Math.abs(dot(offset, normal)) < thickness.flat * size)) return null;
  const middle = points.reduce((sum, point) => add(sum, point, 1 / points.length), origin);
  return add(middle, normal, thickness.given * size);
}
