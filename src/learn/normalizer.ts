import * as tf from "@tensorflow/tfjs-core";
import type { ObservedRange } from "../core/policy.js";
import { type LiveArrays, type LoadArray, restoreArrays } from "../core/saved.js";
import type { Session } from "../graph/engine.js";
import type { State, Variable } from "../graph/state.js";

/** An observation that barely varies in simulation must not be magnified into a large one on a robot. */
const leastVariance = 1e-4;
const mostDeviations = 10;
const extremesName = "seen.extremes";

/** The range of observations, and their running mean and variance by Welford's method in float64. */
export class Normalizer {
  readonly mean: Float64Array;
  readonly arrays: LiveArrays;
  /** Each one's least value, and then each one's greatest. */
  readonly #extremes: Float32Array;
  readonly #squares: Float64Array;
  readonly #count = new Float64Array(1);
  readonly #scratch: Float32Array;
  readonly #meanVariable: Variable;
  readonly #scaleVariable: Variable;

  constructor(readonly size: number) {
    this.mean = new Float64Array(size);
    this.#extremes = new Float32Array(2 * size).fill(Infinity).fill(-Infinity, size);
    this.#squares = new Float64Array(size);
    this.#scratch = new Float32Array(size);
    this.#meanVariable = { name: "normalizer.mean", shape: [1, size] };
    this.#scaleVariable = { name: "normalizer.scale", shape: [1, size], initial: () => 1 };
    this.arrays = {
      "seen.count": this.#count,
      "seen.mean": this.mean,
      "seen.squares": this.#squares,
      [extremesName]: this.#extremes,
    };
  }

  get range(): ObservedRange | undefined {
    if (!this.#extremes.every(Number.isFinite)) return undefined;
    return { low: this.#extremes.slice(0, this.size), high: this.#extremes.slice(this.size) };
  }

  /** A checkpoint that holds no range may have seen anything. */
  restore(load: LoadArray): void {
    const unknown = new Float32Array(2 * this.size).fill(-Infinity).fill(Infinity, this.size).buffer;
    restoreArrays(this.arrays, (name) => load(name, name === extremesName ? unknown : undefined));
  }

  deviation(index: number): number {
    return Math.sqrt(this.#squares[index] / Math.max(1, this.#count[0]) + leastVariance);
  }

  /** `observations` holds any number of rows. */
  add(observations: Float32Array): void {
    for (let row = 0; row < observations.length; row += this.size) {
      const share = 1 / ++this.#count[0];
      for (let index = 0; index < this.size; index++) {
        this.#extremes[index] = Math.min(this.#extremes[index], observations[row + index]);
        this.#extremes[this.size + index] = Math.max(this.#extremes[this.size + index], observations[row + index]);
        const offset = observations[row + index] - this.mean[index];
        this.mean[index] += offset * share;
        this.#squares[index] += offset * (observations[row + index] - this.mean[index]);
      }
    }
  }

  /** Makes `apply` use the statistics as they now stand. */
  publish(session: Session): void {
    this.#scratch.set(this.mean);
    session.write(this.#meanVariable.name, this.#scratch);
    for (let index = 0; index < this.size; index++) this.#scratch[index] = 1 / this.deviation(index);
    session.write(this.#scaleVariable.name, this.#scratch);
  }

  apply(state: State, observations: tf.Tensor): tf.Tensor {
    const scaled = tf.mul(tf.sub(observations, state.read(this.#meanVariable)), state.read(this.#scaleVariable));
    return tf.clipByValue(scaled, -mostDeviations, mostDeviations);
  }
}
