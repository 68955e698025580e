import * as tf from "@tensorflow/tfjs-core";
import type { State } from "../graph/state.js";
import { normalNoise } from "./squashed-gaussian.js";

/** One action for each row, in -1..1, to which fixed noise is added. It has no entropy. */
export class Deterministic {
  constructor(
    readonly outputs: tf.Tensor,
    readonly noise: { readonly deviation: number; readonly clip: number },
  ) {}

  mode(): tf.Tensor {
    return tf.tanh(this.outputs);
  }

  explore(_: State, noise: tf.Tensor): tf.Tensor {
    const { deviation, clip } = this.noise;
    return tf.clipByValue(tf.add(this.mode(), tf.clipByValue(tf.mul(noise, deviation), -clip, clip)), -1, 1);
  }

  draw(state: State): { actions: tf.Tensor; logProbabilities: tf.Tensor } {
    const actions = this.explore(state, normalNoise(state, this.outputs.shape));
    return { actions, logProbabilities: tf.fill([actions.shape[0], 1], 0) };
  }
}
