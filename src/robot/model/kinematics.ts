import { axes, origin, rotate } from "./geometry.js";
import type { ModelJoint, RobotModel, Site } from "./model.js";

/** A frame is its x, y and z axes and then its origin, three numbers each. */
const frameSize = 12;

type NamedJoints = readonly { readonly name: string }[];

/** How a joint of the model gets its value: `offset` plus `factor` times the robot's joint `source`. */
export interface Coupling {
  readonly joint: ModelJoint;
  readonly source: number;
  readonly factor: number;
  readonly offset: number;
}

/** The hinges and slides that the named joints move, themselves or by mimicry. All others stay as drawn. */
export function couplings(model: RobotModel, joints: NamedJoints): Coupling[] {
  const movable = model.joints.filter(({ type }) => type === "hinge" || type === "slide");
  const sources = new Map(joints.map(({ name }, source) => [name, source]));
  const found = new Map<ModelJoint, Coupling>();
  for (const joint of movable) {
    const source = sources.get(joint.name);
    if (source !== undefined) found.set(joint, { joint, source, factor: 1, offset: 0 });
  }
  // This also visits what it adds, and so follows a chain of mimics to its end.
  for (const { joint: known, source, factor, offset } of found.values()) {
    for (const joint of movable) {
      if (found.has(joint)) continue;
      if (joint.mimic?.joint === known.name) {
        const { multiplier, offset: shift } = joint.mimic;
        found.set(joint, { joint, source, factor: multiplier * factor, offset: multiplier * offset + shift });
      } else if (known.mimic?.joint === joint.name && known.mimic.multiplier !== 0) {
        // A coupling holds both ways, so the robot file may name either joint of it.
        const { multiplier, offset: shift } = known.mimic;
        found.set(joint, { joint, source, factor: factor / multiplier, offset: (offset - shift) / multiplier });
      }
    }
  }
  return movable.flatMap((joint) => found.get(joint) ?? []);
}

/** A body and its ancestors, nearest first. */
export function lineage(model: RobotModel, body: number): number[] {
  return body < 0 ? [] : [body, ...lineage(model, model.bodies[body].parent)];
}

/** The free joint that carries the robot, if its base is not fixed. */
export function floatingBase(model: RobotModel, joints: NamedJoints): ModelJoint | undefined {
  const root = lineage(model, model.joints.find(({ name }) => name === joints[0].name)?.body ?? -1).at(-1);
  return model.joints.find(({ type, body }) => type === "free" && body === root);
}

/** Bodies with a free joint that are no part of the robot, such as a cube on the table. */
export function looseObjects(model: RobotModel, joints: NamedJoints): { name: string; joint: ModelJoint }[] {
  const base = floatingBase(model, joints);
  const free = model.joints.filter((joint) => joint.type === "free" && joint !== base);
  return free.map((joint) => ({ name: model.bodies[joint.body].name, joint }));
}

/** A site by name, or else the origin of a body or link. */
export function findPoint(model: RobotModel, name: string): Site | undefined {
  const site = model.sites.find((candidate) => candidate.name === name);
  const body = model.bodies.findIndex((candidate) => candidate.name === name);
  return site ?? (body >= 0 ? { name, body, position: origin } : undefined);
}

/** Forward kinematics in the model's world frame. A floating base stays where the file draws it. */
export class Kinematics {
  /** The world's frame and then each body's, as of the last `update`. */
  readonly #frames: Float64Array;
  /** Each body's frame within its parent's. */
  readonly #offsets: Float64Array;
  readonly #parents: Int32Array;
  readonly #couplings: readonly Coupling[];
  /** For each coupling: its axis and anchor in its body, its factor, and its offset from the drawn pose. */
  readonly #constants: Float64Array;
  /** For each coupling, its axis and anchor in the world. */
  readonly #lines: Float64Array;
  readonly #lastPosition: Float64Array;
  #isPlaced = false;

  /** `joints` gives the order of the positions that `update` takes. */
  constructor(model: RobotModel, joints: NamedJoints) {
    this.#frames = new Float64Array((model.bodies.length + 1) * frameSize);
    this.#frames.set([...axes.x, ...axes.y, ...axes.z]);
    this.#offsets = Float64Array.from(
      model.bodies.flatMap(({ orientation, position }) => [
        ...[axes.x, axes.y, axes.z].flatMap((axis) => rotate(orientation, axis)),
        ...position,
      ]),
    );
    this.#parents = Int32Array.from(model.bodies, ({ parent }) => parent);
    this.#couplings = couplings(model, joints);
    this.#constants = Float64Array.from(
      this.#couplings.flatMap(({ joint, factor, offset }) => [
        ...joint.axis,
        ...joint.anchor,
        factor,
        offset - joint.reference,
      ]),
    );
    this.#lines = new Float64Array(6 * this.#couplings.length);
    this.#lastPosition = new Float64Array(joints.length);
  }

  /** Moves the joints to `position`. Like the methods that read the result, it allocates nothing. */
  update(position: Float64Array): void {
    // Many terms of a task ask about the same pose.
    let isSame = this.#isPlaced;
    for (let at = 0; at < position.length && isSame; at++) isSame = position[at] === this.#lastPosition[at];
    if (isSame) return;
    this.#lastPosition.set(position);
    this.#isPlaced = true;

    const frames = this.#frames;
    let next = 0;
    for (let body = 0; body < this.#parents.length; body++) {
      const frame = (body + 1) * frameSize;
      const parent = (this.#parents[body] + 1) * frameSize;
      for (let column = 0; column < frameSize; column += 3) {
        turn(frames, parent, this.#offsets, body * frameSize + column, frames, frame + column);
      }
      for (let row = 9; row < frameSize; row++) frames[frame + row] += frames[parent + row];
      while (next < this.#couplings.length && this.#couplings[next].joint.body === body) {
        this.#moveJoint(next++, frame, position);
      }
    }
  }

  #moveJoint(index: number, frame: number, position: Float64Array): void {
    const frames = this.#frames;
    const lines = this.#lines;
    const line = 6 * index;
    const { joint, source } = this.#couplings[index];
    const value = position[source] * this.#constants[8 * index + 6] + this.#constants[8 * index + 7];
    turn(frames, frame, this.#constants, 8 * index, lines, line);
    if (joint.type === "slide") {
      for (let row = 0; row < 3; row++) frames[frame + 9 + row] += value * lines[line + row];
      return;
    }
    this.place(joint.body, this.#constants, 8 * index + 3, lines, line + 3);
    const ax = lines[line];
    const ay = lines[line + 1];
    const az = lines[line + 2];
    const sine = Math.sin(value);
    const cosine = Math.cos(value);
    // Rodrigues' formula on the three axes, and on the origin as seen from the anchor.
    for (let row = 0; row < 3; row++) frames[frame + 9 + row] -= lines[line + 3 + row];
    for (let at = frame; at < frame + frameSize; at += 3) {
      const x = frames[at];
      const y = frames[at + 1];
      const z = frames[at + 2];
      const along = (ax * x + ay * y + az * z) * (1 - cosine);
      frames[at] = x * cosine + (ay * z - az * y) * sine + ax * along;
      frames[at + 1] = y * cosine + (az * x - ax * z) * sine + ay * along;
      frames[at + 2] = z * cosine + (ax * y - ay * x) * sine + az * along;
    }
    for (let row = 0; row < 3; row++) frames[frame + 9 + row] += lines[line + 3 + row];
  }

  /** Writes where the point at `local[from]`, fixed to `body`, is in the world, at `world[to]`. */
  place(body: number, local: Float64Array, from: number, world: Float64Array, to: number): void {
    const frame = (body + 1) * frameSize;
    turn(this.#frames, frame, local, from, world, to);
    for (let row = 0; row < 3; row++) world[to + row] += this.#frames[frame + 9 + row];
  }

  /** Rewrites a point or a direction of the world as `body` sees it. */
  express(body: number, kind: "point" | "direction", vector: Float64Array): void {
    const frames = this.#frames;
    const frame = (body + 1) * frameSize;
    if (kind === "point") for (let row = 0; row < 3; row++) vector[row] -= frames[frame + 9 + row];
    const x = vector[0];
    const y = vector[1];
    const z = vector[2];
    for (let axis = 0, at = frame; axis < 3; axis++, at += 3) {
      vector[axis] = frames[at] * x + frames[at + 1] * y + frames[at + 2] * z;
    }
  }

  /** Writes, for each joint, the velocity (x, y, z) that a unit of its speed gives `point`, which is fixed to `body`. */
  jacobian(body: number, point: Float64Array, columns: Float64Array): void {
    const lines = this.#lines;
    columns.fill(0);
    let ancestor = body;
    for (let index = this.#couplings.length - 1; index >= 0; index--) {
      const { joint, source } = this.#couplings[index];
      while (ancestor > joint.body) ancestor = this.#parents[ancestor];
      if (ancestor !== joint.body) continue;
      const line = 6 * index;
      for (let row = 0; row < 3; row++) {
        const a = (row + 1) % 3;
        const b = (row + 2) % 3;
        const swing =
          lines[line + a] * (point[b] - lines[line + 3 + b]) - lines[line + b] * (point[a] - lines[line + 3 + a]);
        columns[3 * source + row] +=
          this.#constants[8 * index + 6] * (joint.type === "slide" ? lines[line + row] : swing);
      }
    }
  }
}

/** Writes the direction at `local[from]`, given in the frame at `frames[frame]`, in world axes at `world[to]`. */
function turn(
  frames: Float64Array,
  frame: number,
  local: Float64Array,
  from: number,
  world: Float64Array,
  to: number,
): void {
  const x = local[from];
  const y = local[from + 1];
  const z = local[from + 2];
  world[to] = frames[frame] * x + frames[frame + 3] * y + frames[frame + 6] * z;
  world[to + 1] = frames[frame + 1] * x + frames[frame + 4] * y + frames[frame + 7] * z;
  world[to + 2] = frames[frame + 2] * x + frames[frame + 5] * y + frames[frame + 8] * z;
}
