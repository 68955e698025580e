// Discrete actions. A choice is stored as its index, and given to the networks one-hot.
import * as tf from "@tensorflow/tfjs-core";
import type { State } from "../graph/state.js";

type Tensor = tf.Tensor;

/** From [rows, 1] to [rows, choices]. */
export function oneHot(indices: Tensor, choices: number): Tensor {
  return tf.relu(tf.sub(1, tf.abs(tf.sub(indices, [[...Array(choices).keys()]]))));
}

/** From [rows, choices] to [rows, 1]. The first wins a tie. It has no comparison, which a policy file cannot hold. */
export function indexOfHighest(scores: Tensor): Tensor {
  const last = scores.shape[1]! - 1;
  const isHighest = tf.relu(tf.add(tf.mul(tf.sub(scores, tf.max(scores, 1, true)), 1e30), 1));
  const placesFromLast = Array.from({ length: last + 1 }, (_, index) => last - index);
  return tf.sub(last, tf.max(tf.mul(isHighest, [placesFromLast]), 1, true));
}

/** The sum along the last axis of `values`, weighted by `shares`. With one-hot shares, the chosen value. */
export function weighted(values: Tensor, shares: Tensor): Tensor {
  return tf.sum(tf.mul(values, shares), -1, true);
}

/** Along the last axis. The gradient is spelt out, since the shift by the largest has none. */
export const logSoftmax = tf.customGrad((input, save) => {
  const shifted = tf.sub(input as Tensor, tf.max(input as Tensor, -1, true));
  const value = tf.sub(shifted, tf.log(tf.sum(tf.exp(shifted), -1, true)));
  (save as tf.GradSaveFunc)([value]);
  return { value, gradFunc: (dy: Tensor, [y]: Tensor[]) => tf.sub(dy, tf.mul(tf.exp(y), tf.sum(dy, -1, true))) };
});

/** The one-hot of the highest, with the gradient of the shares themselves (Bengio et al., 2013). */
const straightThrough = tf.customGrad((input) => ({
  value: oneHot(indexOfHighest(input as Tensor), (input as Tensor).shape[1]!),
  gradFunc: (dy: Tensor) => dy,
}));

export class Categorical {
  /** [rows, choices] */
  readonly logShares: Tensor;

  constructor(readonly logits: Tensor) {
    this.logShares = logSoftmax(logits);
  }

  mode(): Tensor {
    return this.logits;
  }

  /** Each choice scores highest as often as its probability says (the Gumbel-max trick). */
  explore(state: State): Tensor {
    return tf.sub(this.logShares, tf.log(tf.neg(tf.log(state.uniform(this.logits.shape)))));
  }

  /** One choice, made differentiable by the Gumbel-softmax (Jang et al., 2017). */
  draw(state: State): { actions: Tensor; logProbabilities: Tensor } {
    const actions = straightThrough(tf.exp(logSoftmax(this.explore(state))));
    return { actions, logProbabilities: this.logProbabilitiesOf(actions) };
  }

  logProbabilitiesOf(actions: Tensor): Tensor {
    return weighted(this.logShares, actions);
  }

  entropy(): Tensor {
    return tf.neg(this.logProbabilitiesOf(tf.exp(this.logShares)));
  }
}

/** Draws every choice at once, each with its probability, so that what follows is an exact expectation. */
export class ExpectedChoice extends Categorical {
  override draw(): { actions: Tensor; logProbabilities: Tensor } {
    return { actions: tf.exp(this.logShares), logProbabilities: tf.neg(this.entropy()) };
  }
}
