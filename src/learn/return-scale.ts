import * as tf from "@tensorflow/tfjs-core";
import { Outcome, type Step } from "../core/environment.js";
import type { LiveArrays } from "../core/saved.js";
import type { Session } from "../graph/engine.js";
import type { State, Variable } from "../graph/state.js";

export const largestScaledReturn = 4;

const factorVariable: Variable = { name: "returns.factor", shape: [], initial: () => 1 };
const [count, mean, squares, largest] = [0, 1, 2, 3];

/** Scales rewards so that the discounted returns so far have a deviation of 1, or less if one would be too large. */
export class ReturnScale {
  /** What another run can take over. */
  readonly learned: LiveArrays;
  readonly arrays: LiveArrays;
  readonly #moments = new Float64Array(4);
  /** For each copy, and last for the demonstrations. */
  readonly #returns: Float64Array;
  readonly #factor = new Float32Array(1);

  constructor(
    copies: number,
    readonly discount: number,
  ) {
    this.#returns = new Float64Array(copies + 1);
    this.learned = { "returns.moments": this.#moments };
    this.arrays = { ...this.learned, "returns.running": this.#returns };
  }

  add(session: Session, { rewards, outcomes }: Step, isDemonstrated = false): void {
    const moments = this.#moments;
    for (let copy = 0; copy < outcomes.length; copy++) {
      const slot = isDemonstrated ? this.#returns.length - 1 : copy;
      const sum = this.discount * this.#returns[slot] + rewards[copy];
      // Values go on past a time limit, so a sum that stopped there would understate them.
      this.#returns[slot] = outcomes[copy] === Outcome.terminated ? 0 : sum;
      const offset = sum - moments[mean];
      moments[mean] += offset / ++moments[count];
      moments[squares] += offset * (sum - moments[mean]);
      moments[largest] = Math.max(moments[largest], Math.abs(sum));
    }
    const size = Math.max(Math.sqrt(moments[squares] / moments[count]), moments[largest] / largestScaledReturn);
    this.#factor[0] = size > 1e-20 ? 1 / size : 1;
    session.write(factorVariable.name, this.#factor);
  }

  apply(state: State, rewards: tf.Tensor): tf.Tensor {
    return tf.mul(rewards, state.read(factorVariable));
  }
}
