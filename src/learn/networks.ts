import * as tf from "@tensorflow/tfjs-core";
import type { Random } from "../core/random.js";
import type { State, Variable } from "../graph/state.js";
import type { ReplaySettings } from "./settings.js";

export interface NetworkShape {
  readonly inputs: number;
  readonly hidden: readonly number[];
  readonly outputs: number;
  /** Normalises each hidden layer before its ReLU. */
  readonly layerNorm?: boolean;
  /** That many independent networks, stacked along a leading axis so that one operation serves them all. */
  readonly members?: number;
}

/** The mean along an axis, and one over the deviation. */
export function moments(x: tf.Tensor, axis: number): [mean: tf.Tensor, scale: tf.Tensor] {
  const mean = tf.mean(x, axis, true);
  return [mean, tf.rsqrt(tf.add(tf.mean(tf.square(tf.sub(x, mean)), axis, true), 1e-5))];
}

/** Zero mean and unit variance along an axis. The gradient is spelt out, since that takes fewer passes. */
function standardizing(axis: number): (x: tf.Tensor) => tf.Tensor {
  const along = tf.customGrad((input, save) => {
    const [mean, scale] = moments(input as tf.Tensor, axis);
    const value = tf.mul(tf.sub(input as tf.Tensor, mean), scale);
    (save as tf.GradSaveFunc)([value, scale]);
    return {
      value,
      gradFunc: (dy: tf.Tensor, [y, factor]: tf.Tensor[]) =>
        tf.mul(factor, tf.sub(tf.sub(dy, tf.mean(dy, axis, true)), tf.mul(y, tf.mean(tf.mul(dy, y), axis, true)))),
    };
  });
  return (x) => along(x);
}

export type Standardize = (x: tf.Tensor, layer: number) => tf.Tensor;
export const standardizeRows = standardizing(-2);
const standardizeUnits = standardizing(-1);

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
  apply(weights: readonly tf.Tensor[], input: tf.Tensor, standardize: Standardize = standardizeUnits): tf.Tensor {
    const remaining = [...weights];
    const next = (): tf.Tensor => remaining.shift()!;
    const linear = (x: tf.Tensor): tf.Tensor => tf.add(tf.matMul(x, next()), next());
    const normalize = (x: tf.Tensor, layer: number): tf.Tensor =>
      this.shape.layerNorm ? tf.add(tf.mul(standardize(x, layer), next()), next()) : x;
    return linear(this.shape.hidden.reduce((x, _, layer) => tf.relu(normalize(linear(x), layer)), input));
  }

  /**
   * Gives each hidden unit's weights a length of 1. Before a normalisation they would otherwise only grow, and the same
   * learning rate would turn them ever less (Lyle et al., 2024).
   */
  projectToUnitNorm(state: State): void {
    for (const variable of this.variables.filter(({ name }) => name.endsWith(".weight")).slice(0, -1)) {
      const weights = state.read(variable);
      state.write(variable, tf.mul(weights, tf.rsqrt(tf.sum(tf.square(weights), -2, true))));
    }
  }
}

/** A second set of weights for a network, which starts equal to it and follows it slowly. */
export class TargetWeights {
  readonly #variables: readonly Variable[];

  constructor(
    readonly network: Network,
    readonly settings: Pick<ReplaySettings, "targetAveraging" | "targetPeriod">,
  ) {
    this.#variables = network.variables.map((online) => ({
      name: `target.${online.name}`,
      shape: online.shape,
      startsAs: online,
    }));
  }

  read(state: State): tf.Tensor[] {
    return this.#variables.map((variable) => state.read(variable));
  }

  /** On every `targetPeriod`th call, moves `targetAveraging` of the way to the network's weights. */
  follow(state: State): void {
    const { targetAveraging, targetPeriod } = this.settings;
    const fraction = targetPeriod > 1 ? tf.mul(this.#isDue(state), targetAveraging) : targetAveraging;
    for (const variable of this.#variables) {
      const target = state.read(variable);
      state.write(variable, tf.add(target, tf.mul(tf.sub(state.read(variable.startsAs!), target), fraction)));
    }
  }

  #isDue(state: State): tf.Tensor {
    const counter: Variable = { name: `target.${this.network.name}.count`, shape: [] };
    const calls = tf.add(state.read(counter), 1);
    const isDue = tf.cast(tf.greaterEqual(calls, this.settings.targetPeriod), "float32");
    state.write(counter, tf.mul(calls, tf.sub(1, isDue)));
    return isDue;
  }
}
