import * as tf from "@tensorflow/tfjs-core";
import type { Shape } from "../graph/graph.js";
import type { State } from "../graph/state.js";

const [leastLogDeviation, mostLogDeviation] = [-20, 2];
/** Short of 1, whose u is infinite. */
const largestAction = 1 - 2 ** -20;

/** Standard normal noise, by the Box-Muller transform. */
export function normalNoise(state: State, shape: Shape): tf.Tensor {
  const radius = tf.sqrt(tf.mul(tf.log(state.uniform(shape)), -2));
  return tf.mul(radius, tf.cos(tf.mul(state.uniform(shape), 2 * Math.PI)));
}

/** The distribution of tanh(u), where u is normal. It lives in -1..1, whatever the environment's bounds. */
export class SquashedGaussian {
  readonly mean: tf.Tensor;
  readonly logDeviation: tf.Tensor;

  /** Each row of `parameters` holds the means, then the logarithms of the deviations. */
  constructor(parameters: tf.Tensor) {
    const [mean, logDeviation] = tf.split(parameters, 2, -1);
    this.mean = mean;
    this.logDeviation = tf.clipByValue(logDeviation, leastLogDeviation, mostLogDeviation);
  }

  mode(): tf.Tensor {
    return tf.tanh(this.mean);
  }

  explore(_: State, noise: tf.Tensor): tf.Tensor {
    return this.sample(noise).actions;
  }

  draw(state: State): { actions: tf.Tensor; logProbabilities: tf.Tensor } {
    return this.sample(normalNoise(state, this.mean.shape));
  }

  /** [rows, 1], of u and not of its tanh. The two differ by a term of the action alone, which cancels in a ratio. */
  logProbabilitiesOf(actions: tf.Tensor): tf.Tensor {
    const inside = tf.clipByValue(actions, -largestAction, largestAction);
    const u = tf.mul(tf.log(tf.div(tf.add(1, inside), tf.sub(1, inside))), 0.5);
    return tf.sum(this.#logNormal(tf.div(tf.sub(u, this.mean), tf.exp(this.logDeviation))), -1, true);
  }

  /** [rows, 1], of u. */
  entropy(): tf.Tensor {
    return tf.sum(tf.add(this.logDeviation, Math.log(2 * Math.PI * Math.E) / 2), -1, true);
  }

  /** Differentiable in the parameters. `logProbabilities` is [rows, 1]. */
  sample(noise: tf.Tensor): { actions: tf.Tensor; logProbabilities: tf.Tensor } {
    const u = tf.add(this.mean, tf.mul(tf.exp(this.logDeviation), noise));
    const logNormal = this.#logNormal(noise);
    // log(1 - tanh²u), in a form that stays finite where tanh has rounded to 1.
    const logSlope = tf.mul(tf.sub(tf.sub(Math.LN2, u), tf.softplus(tf.mul(u, -2))), 2);
    return { actions: tf.tanh(u), logProbabilities: tf.sum(tf.sub(logNormal, logSlope), -1, true) };
  }

  #logNormal(noise: tf.Tensor): tf.Tensor {
    return tf.sub(tf.mul(tf.add(tf.square(noise), Math.log(2 * Math.PI)), -0.5), this.logDeviation);
  }
}
