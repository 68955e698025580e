// Plain, allocating arithmetic for reading models. The per-tick code in kinematics.ts has its own.
import type { Quaternion, Vector } from "./model.js";

export const origin: Vector = [0, 0, 0];
export const upright: Quaternion = [1, 0, 0, 0];
export const axes = { x: [1, 0, 0], y: [0, 1, 0], z: [0, 0, 1] } as const satisfies Record<string, Vector>;

export function vectorAt(values: ArrayLike<number>, start = 0): Vector {
  return [values[start], values[start + 1], values[start + 2]];
}

/** `a` plus `factor` times `b`. */
export function add(a: Vector, b: Vector, factor = 1): Vector {
  return [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]];
}

export function dot(a: Vector, b: Vector): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

export function cross(a: Vector, b: Vector): Vector {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

export function distance(a: Vector, b: Vector = origin): number {
  return Math.hypot(...add(a, b, -1));
}

export function unit(a: Vector): Vector {
  return add(origin, a, 1 / distance(a));
}

export function multiply([aw, ...a]: Quaternion, [bw, ...b]: Quaternion): Quaternion {
  return [aw * bw - dot(a, b), ...add(add(cross(a, b), a, bw), b, aw)];
}

export function rotate([w, ...axis]: Quaternion, point: Vector): Vector {
  return add(point, cross(axis, add(cross(axis, point), point, w)), 2);
}

export function normalized([w, x, y, z]: readonly number[]): Quaternion {
  const length = Math.hypot(w, x, y, z);
  return [w / length, x / length, y / length, z / length];
}

export function turnAbout(axis: Vector, radians: number): Quaternion {
  return [Math.cos(radians / 2), ...add(origin, unit(axis), Math.sin(radians / 2))];
}

/** The least turn that takes the unit vector `from` to `to`; half a turn about `fallback` if they are opposite. */
export function turnBetween(from: Vector, to: Vector, fallback: Vector): Quaternion {
  const axis = cross(from, to);
  return turnAbout(distance(axis) > 1e-10 ? axis : fallback, Math.atan2(distance(axis), dot(from, to)));
}

/** A lower-case letter of `sequence` turns about the moving axis, and a capital about the fixed one. */
export function fromEuler(radians: readonly number[], sequence: string): Quaternion {
  return radians.reduce<Quaternion>((turned, angle, index) => {
    const letter = sequence[index].toLowerCase() as keyof typeof axes;
    const turn = turnAbout(axes[letter], angle);
    return letter === sequence[index] ? multiply(turned, turn) : multiply(turn, turned);
  }, upright);
}
