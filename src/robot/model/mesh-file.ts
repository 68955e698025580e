import { extname } from "node:path";

/** How many directions the hull is probed in, and so the most corners that it keeps. */
const directions = 200;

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
  const corners = new Set<number>();
  for (let probe = 0; probe < directions; probe++) {
    // A Fibonacci spiral covers the sphere evenly; dividing by the extents keeps it even on a long or flat mesh.
    const height = 1 - (2 * probe + 1) / directions;
    const angle = probe * Math.PI * (3 - Math.sqrt(5));
    const ring = Math.sqrt(1 - height ** 2);
    const [x, y, z] = [ring * Math.cos(angle), ring * Math.sin(angle), height].map(
      (part, axis) => part / (high[axis] - low[axis]),
    );
    let farthest = -Infinity;
    let corner = 0;
    for (let at = 0; at < vertices.length; at += 3) {
      const reach = x * vertices[at] + y * vertices[at + 1] + z * vertices[at + 2];
      if (reach > farthest) [farthest, corner] = [reach, at];
    }
    corners.add(corner);
  }
  return [...corners].flatMap((at) => Array.from(vertices.subarray(at, at + 3), (value) => +value.toPrecision(6)));
}
