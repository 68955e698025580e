import { add, axes, distance, dot, normalized, origin, rotate, unit, upright, vectorAt } from "./geometry.js";
import type { MjcfContext } from "./mjcf-context.js";
import type { Capsule, Vector } from "./model.js";
import { numbers, refuse, required, section, type XmlElement } from "./xml.js";

type Shape = Omit<Capsule, "body">;

/** A capsule that holds all of a geom, in its body's frame. Null for the unbounded kinds, and for an unread mesh. */
export function capsuleAround(
  geom: XmlElement,
  context: MjcfContext,
  meshes: ReadonlyMap<string, readonly Vector[]>,
): Shape | null {
  const { type = "sphere", mesh } = geom.attributes;
  if (type === "plane" || type === "hfield") return null;
  if (mesh !== undefined) {
    const vertices = meshes.get(mesh);
    return vertices ? capsuleAroundPoints(vertices.map((vertex) => context.place(geom, vertex))) : null;
  }

  const [x, y = x, z = y] = numbers(geom, "size", 1, 3) ?? refuse(geom, "its size is missing.");
  const ends = numbers(geom, "fromto", 6);
  if (ends) return { from: vectorAt(ends), to: vectorAt(ends, 3), radius: type === "box" ? x * Math.SQRT2 : x };

  const along = (axis: Vector, halfLength: number, radius: number): Shape => ({
    from: context.place(geom, add(origin, axis, -halfLength)),
    to: context.place(geom, add(origin, axis, halfLength)),
    radius,
  });
  if (type === "sphere") return along(axes.z, 0, x);
  if (type === "capsule" || type === "cylinder") return along(axes.z, y, x);
  const [longest, middle, shortest] = [x, y, z].sort((a, b) => b - a);
  const axis = [axes.x, axes.y, axes.z][[x, y, z].indexOf(longest)];
  if (type === "box") return along(axis, longest, Math.hypot(middle, shortest));
  if (type === "ellipsoid") return along(axis, longest - middle, middle);
  return refuse(geom, `"${type}" is not a type of geom.`);
}

/** The vertices of each mesh that has them in the text itself, as MuJoCo places them in a geom's frame. */
export function meshesByName(root: XmlElement, context: MjcfContext): Map<string, Vector[]> {
  const meshes = new Map<string, Vector[]>();
  for (const written of section(root, "asset").filter(({ tag }) => tag === "mesh")) {
    const mesh = context.withDefaults(written);
    const values = numbers(mesh, "vertex", 12, Infinity) ?? builtInBox(mesh);
    if (!values) continue;
    const scale = numbers(mesh, "scale", 3) ?? [1, 1, 1];
    const centre = vectorAt(numbers(mesh, "refpos", 3) ?? origin);
    const [w, ...axis] = normalized(numbers(mesh, "refquat", 4) ?? upright);
    const vertices = Array.from({ length: values.length / 3 }, (_, index) => {
      const turned = rotate([-w, ...axis], add(vectorAt(values, 3 * index), centre, -1));
      return vectorAt(turned.map((value, at) => value * scale[at]));
    });
    meshes.set(required(mesh, "name"), vertices);
  }
  return meshes;
}

/** The corners of a box that holds a mesh which MuJoCo generates. Each is of unit size, and a torus adds its tube. */
function builtInBox({ attributes: { builtin = "none", params = "" } }: XmlElement): number[] | null {
  if (builtin === "none") return null;
  const half = builtin === "supertorus" ? 1 + (Number(params.trim().split(/\s+/)[1]) || 1) : 1;
  const sides = [-half, half];
  return sides.flatMap((x) => sides.flatMap((y) => sides.flatMap((z) => [x, y, z])));
}

/** Lies along the points' direction of greatest spread, and is as short as its radius allows. */
function capsuleAroundPoints(points: readonly Vector[]): Shape {
  const most = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b));
  const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b));
  const middleOf = (index: number): number => {
    const values = points.map((point) => point[index]);
    return (least(values) + most(values)) / 2;
  };
  const centre: Vector = [middleOf(0), middleOf(1), middleOf(2)];
  const offsets = points.map((point) => add(point, centre, -1));
  let axis = unit(offsets.reduce((far, offset) => (distance(offset) > distance(far) ? offset : far)));
  for (let round = 0; round < 30; round++) {
    axis = unit(offsets.reduce((sum, offset) => add(sum, offset, dot(offset, axis)), origin));
  }

  const placed = offsets.map((offset) => {
    const along = dot(offset, axis);
    return { along, across: distance(add(offset, axis, -along)) };
  });
  const radius = most(placed.map(({ across }) => across));
  const capDepth = (across: number): number => Math.sqrt(radius ** 2 - across ** 2);
  const low = least(placed.map(({ along, across }) => along + capDepth(across)));
  const high = most(placed.map(({ along, across }) => along - capDepth(across)));
  return { from: add(centre, axis, low), to: add(centre, axis, Math.max(low, high)), radius };
}
