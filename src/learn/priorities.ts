// Prioritised replay (Schaul et al., 2016): a row is drawn in proportion to a power of its last error.
import * as tf from "@tensorflow/tfjs-core";
import type { Random } from "../core/random.js";
import type { LiveArrays } from "../core/saved.js";
import type { Session } from "../graph/engine.js";
import type { State, Variable } from "../graph/state.js";
import type { ReplaySettings } from "./settings.js";

/** So that a row with no error is still drawn now and then. */
const leastError = 1e-6;

export class Priorities {
  readonly arrays: LiveArrays;
  /** Node i is the sum of nodes 2i and 2i + 1. The rows' own priorities start at `capacity`. */
  readonly #tree: Float64Array;
  readonly #highest = Float64Array.of(1);
  readonly #picks: Float32Array;
  readonly #weights: Float32Array;
  readonly #variables: Record<"picks" | "weights" | "errors", Variable>;

  constructor(
    readonly capacity: number,
    readonly rows: number,
    readonly settings: NonNullable<ReplaySettings["priorities"]>,
  ) {
    this.#tree = new Float64Array(2 * capacity);
    this.#picks = new Float32Array(rows);
    this.#weights = new Float32Array(rows);
    const variable = (name: string): Variable => ({ name: `input.${name}`, shape: [rows, 1] });
    this.#variables = { picks: variable("picks"), weights: variable("weights"), errors: variable("errors") };
    this.arrays = { "priorities.tree": this.#tree, "priorities.highest": this.#highest };
  }

  /** A new row has the highest priority yet, so that it is soon drawn. */
  add(row: number): void {
    this.#set(row, this.#highest[0]);
  }

  /** Chooses the next update's rows, one from each equal part of the total priority. */
  choose(session: Pick<Session, "write">, random: Random, steps: number): void {
    const tree = this.#tree;
    const { correction, fullCorrectionAt = Infinity } = this.settings;
    let least = Infinity;
    for (let index = 0; index < this.rows; index++) {
      let [node, rest] = [1, (tree[1] * (index + random.uniform(0, 1))) / this.rows];
      while (node < this.capacity) {
        node *= 2;
        // Rounding must not lead into a part that holds no rows.
        if (rest >= tree[node] && tree[node + 1] > 0) rest -= tree[node++];
      }
      this.#picks[index] = node - this.capacity;
      least = Math.min(least, tree[node]);
    }
    const power = correction + (1 - correction) * Math.min(1, steps / fullCorrectionAt);
    for (const [index, row] of this.#picks.entries())
      this.#weights[index] = (least / tree[this.capacity + row]) ** power;
    session.write(this.#variables.picks.name, this.#picks);
    session.write(this.#variables.weights.name, this.#weights);
  }

  /** Takes new priorities from the update that ran on the chosen rows. */
  async revise(session: Pick<Session, "read">): Promise<void> {
    const errors = await session.read(this.#variables.errors.name);
    for (const [index, row] of this.#picks.entries()) {
      const priority = (errors[index] + leastError) ** this.settings.exponent;
      if (!Number.isFinite(priority)) continue;
      this.#set(row, priority);
      this.#highest[0] = Math.max(this.#highest[0], priority);
    }
  }

  chosen(state: State, table: tf.Tensor): tf.Tensor {
    return state.gatherRows(table, state.read(this.#variables.picks));
  }

  /** As `Batch.weigh`. Any rows before the chosen ones are demonstrations, and weigh 1. */
  weigh(state: State, errors: tf.Tensor): tf.Tensor {
    const sizes = tf.mean(tf.abs(errors), 0);
    const before = sizes.shape[0] - this.rows;
    state.write(this.#variables.errors, tf.slice(sizes, before));
    const weights = state.read(this.#variables.weights);
    return before > 0 ? tf.concat([tf.fill([before, 1], 1), weights]) : weights;
  }

  #set(row: number, priority: number): void {
    const tree = this.#tree;
    tree[this.capacity + row] = priority;
    for (let node = (this.capacity + row) >> 1; node > 0; node >>= 1) tree[node] = tree[2 * node] + tree[2 * node + 1];
  }
}
