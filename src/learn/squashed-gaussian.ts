import * as tf from "@tensorflow/tfjs-core";
import type { Shape } from "../graph/graph.js";
import type { State } from "../graph/state.js";

const [leastLogDeviation, mostLogDeviation] = [-20, 2];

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

  /** Differentiable in the parameters. `logProbabilities` is [rows, 1]. */
  sample(noise: tf.Tensor): { actions: tf.Tensor; logProbabilities: tf.Tensor } {
    const u = tf.add(this.mean, tf.mul(tf.exp(this.logDeviation), noise));
    const logNormal = tf.sub(tf.mul(tf.add(tf.square(noise), Math.log(2 * Math.PI)), -0.5), this.logDeviation);
    // log(1 - tanh²u), in a form that stays finite where tanh has rounded to 1.
    const logSlope = tf.mul(tf.sub(tf.sub(Math.LN2, u), tf.softplus(tf.mul(u, -2))), 2);
    return { actions: tf.tanh(u), logProbabilities: tf.sum(tf.sub(logNormal, logSlope), -1, true) };
  }
}
