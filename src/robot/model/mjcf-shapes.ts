import { add, axes, distance, dot, origin, unit, vectorAt } from "./geometry.js";
import type { MjcfContext } from "./mjcf-context.js";
import type { Capsule, Vector } from "./model.js";
import { number, numbers, refuse, type XmlElement } from "./xml.js";

type Shape = Omit<Capsule, "body">;

export function collides(geom: XmlElement): boolean {
  return number(geom, "contype") !== 0 || number(geom, "conaffinity") !== 0;
}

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

/** Lies along the points' direction of greatest spread, and is as short as its radius allows. */
function capsuleAroundPoints(points: readonly Vector[]): Shape {
  const middleOf = (index: number): number =>
    (Math.min(...points.map((point) => point[index])) + Math.max(...points.map((point) => point[index]))) / 2;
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
  const radius = Math.max(...placed.map(({ across }) => across));
  const capDepth = (across: number): number => Math.sqrt(radius ** 2 - across ** 2);
  const low = Math.min(...placed.map(({ along, across }) => along + capDepth(across)));
  const high = Math.max(...placed.map(({ along, across }) => along - capDepth(across)));
  return { from: add(centre, axis, low), to: add(centre, axis, Math.max(low, high)), radius };
}
