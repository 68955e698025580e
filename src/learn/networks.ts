import * as tf from "@tensorflow/tfjs-core";
import type { Random } from "../core/random.js";
import type { State, Variable } from "../graph/state.js";

export interface NetworkShape {
  readonly inputs: number;
  readonly hidden: readonly number[];
  readonly outputs: number;
  /** Normalises each hidden layer before its ReLU. */
  readonly layerNorm?: boolean;
  /** That many independent networks, stacked along a leading axis so that one operation serves them all. */
  readonly members?: number;
}

/** Zero mean and unit variance along the last axis. The gradient is spelt out, since that takes fewer passes. */
const standardize = tf.customGrad((input, save) => {
  const x = input as tf.Tensor;
  const centered = tf.sub(x, tf.mean(x, -1, true));
  const scale = tf.rsqrt(tf.add(tf.mean(tf.square(centered), -1, true), 1e-5));
  const value = tf.mul(centered, scale);
  (save as tf.GradSaveFunc)([value, scale]);
  return {
    value,
    gradFunc: (dy: tf.Tensor, [y, factor]: tf.Tensor[]) =>
      tf.mul(factor, tf.sub(tf.sub(dy, tf.mean(dy, -1, true)), tf.mul(y, tf.mean(tf.mul(dy, y), -1, true)))),
  };
});

/** A fully connected ReLU network. */
export class Network {
  readonly variables: readonly Variable[];

  constructor(
    readonly name: string,
    readonly shape: NetworkShape,
  ) {
    const widths = [shape.inputs, ...shape.hidden, shape.outputs];
    const stack = shape.members === undefined ? [] : [shape.members];
    this.variables = widths.slice(1).flatMap((width, layer) => {
      const variable = (part: string, rows: number, initial?: Variable["initial"]): Variable => ({
        name: `${name}.${layer}.${part}`,
        shape: [...stack, rows, width],
        initial,
      });
      // As PyTorch starts a linear layer, so that published settings carry over.
      const uniform = (random: Random): number => random.uniform(-1, 1) / Math.sqrt(widths[layer]);
      const linear = [variable("weight", widths[layer], uniform), variable("bias", 1, uniform)];
      const isNormalized = shape.layerNorm && layer < shape.hidden.length;
      return isNormalized ? [...linear, variable("gain", 1, () => 1), variable("shift", 1)] : linear;
    });
  }

  read(state: State): tf.Tensor[] {
    return this.variables.map((variable) => state.read(variable));
  }

  /** From [rows, inputs] to [rows, outputs], or to [members, rows, outputs]. `weights` follow `variables`. */
  apply(weights: readonly tf.Tensor[], input: tf.Tensor): tf.Tensor {
    const remaining = [...weights];
    const next = (): tf.Tensor => remaining.shift()!;
    const linear = (x: tf.Tensor): tf.Tensor => tf.add(tf.matMul(x, next()), next());
    const normalize = (x: tf.Tensor): tf.Tensor => tf.add(tf.mul(standardize(x), next()), next());
    const activate = (x: tf.Tensor): tf.Tensor => tf.relu(this.shape.layerNorm ? normalize(x) : x);
    return linear(this.shape.hidden.reduce((x) => activate(linear(x)), input));
  }
}

/** A second set of weights for a network, which starts equal to it and follows it slowly. */
export class TargetWeights {
  readonly #variables: readonly Variable[];

  constructor(readonly network: Network) {
    this.#variables = network.variables.map((online) => ({
      name: `target.${online.name}`,
      shape: online.shape,
      startsAs: online,
    }));
  }

  read(state: State): tf.Tensor[] {
    return this.#variables.map((variable) => state.read(variable));
  }

  /** Moves `fraction` of the way to the network's weights. */
  follow(state: State, fraction: number): void {
    for (const variable of this.#variables) {
      const target = state.read(variable);
      state.write(variable, tf.add(target, tf.mul(tf.sub(state.read(variable.startsAs!), target), fraction)));
    }
  }
}
