import type { Range } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import type { Kinematics } from "./kinematics.js";
import type { Site } from "./model.js";

export interface SolverOptions {
  /** A point to keep straight above the tip, where that can be done. */
  readonly above?: Site | undefined;
  /** Keeps a joint that can do little from being asked for a great turn, in metres per radian. */
  readonly damping?: number;
  /** For each joint that it moves, the positions to keep within. */
  readonly ranges?: readonly Range[];
}

/** How much a metre of lean counts beside a metre of the tip's own error. */
const leanWeight = 0.15;
const iterations = 3;

/** Inverse kinematics by damped least squares, for short moves. It allocates nothing. */
export class TipSolver {
  readonly #kinematics: Kinematics;
  readonly #joints: readonly number[];
  readonly #points: readonly { body: number; local: Float64Array; world: Float64Array; columns: Float64Array }[];
  /** The normal equations, each row with its right-hand side last. */
  readonly #system: Float64Array;
  readonly #row: Float64Array;
  readonly #damping: number;
  readonly #ranges: readonly Range[];

  /** It moves `joints`, out of `jointCount`. */
  constructor(
    kinematics: Kinematics,
    jointCount: number,
    joints: readonly number[],
    tip: Site,
    options: SolverOptions = {},
  ) {
    const { above, damping = 0.01, ranges = joints.map((): Range => [-Infinity, Infinity]) } = options;
    this.#damping = damping;
    this.#ranges = ranges;
    this.#kinematics = kinematics;
    this.#joints = joints;
    this.#points = (above ? [tip, above] : [tip]).map(({ body, position }) => ({
      body,
      local: Float64Array.from(position),
      world: new Float64Array(3),
      columns: new Float64Array(3 * jointCount),
    }));
    this.#system = new Float64Array(joints.length * (joints.length + 1));
    this.#row = new Float64Array(joints.length + 1);
  }

  /** Changes `pose` so that the tip comes to `target`. */
  solve(pose: Float64Array, target: Float64Array): void {
    const joints = this.#joints;
    const size = joints.length;
    const row = this.#row;
    const tip = this.#points[0];
    const above = this.#points.at(1);
    for (let count = 0; count < iterations; count++) {
      this.#locate(pose);
      this.#system.fill(0);
      for (let axis = 0; axis < 3; axis++) {
        for (let at = 0; at < size; at++) row[at] = tip.columns[3 * joints[at] + axis];
        row[size] = target[axis] - tip.world[axis];
        this.#addRow();
        if (!above || axis === 2) continue;
        for (let at = 0; at < size; at++) row[at] = leanWeight * (above.columns[3 * joints[at] + axis] - row[at]);
        row[size] = leanWeight * (tip.world[axis] - above.world[axis]);
        this.#addRow();
      }
      this.#eliminate();
      for (let at = 0; at < size; at++) {
        const moved = pose[joints[at]] + this.#system[at * (size + 1) + size];
        pose[joints[at]] = clamp(moved, this.#ranges[at][0], this.#ranges[at][1]);
      }
    }
  }

  #locate(pose: Float64Array): void {
    this.#kinematics.update(pose);
    for (let at = 0; at < this.#points.length; at++) {
      const { body, local, world, columns } = this.#points[at];
      this.#kinematics.place(body, local, 0, world, 0);
      this.#kinematics.jacobian(body, world, columns);
    }
  }

  #addRow(): void {
    const row = this.#row;
    for (let at = 0; at < this.#system.length; at++) {
      this.#system[at] += row[Math.floor(at / row.length)] * row[at % row.length];
    }
  }

  /** Leaves the solution in the last column. The damping makes the matrix positive definite, so no pivot is zero. */
  #eliminate(): void {
    const system = this.#system;
    const width = this.#row.length;
    for (let pivot = 0; pivot < width - 1; pivot++) system[pivot * width + pivot] += this.#damping ** 2;
    for (let pivot = 0; pivot < width - 1; pivot++) {
      const scale = system[pivot * width + pivot];
      for (let column = 0; column < width; column++) system[pivot * width + column] /= scale;
      for (let other = 0; other < width - 1; other++) {
        const share = other === pivot ? 0 : system[other * width + pivot];
        for (let column = 0; column < width; column++) {
          system[other * width + column] -= share * system[pivot * width + column];
        }
      }
    }
  }
}
