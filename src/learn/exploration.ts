// The noise that actions are explored with. Correlated in time, it shakes a robot less and carries it further.
import * as tf from "@tensorflow/tfjs-core";
import type { Shape } from "../graph/graph.js";
import type { State, Variable } from "../graph/state.js";
import { normalNoise } from "./squashed-gaussian.js";

/** The tanh of a normal variable with this deviation is close to uniform. */
const evenSpread = 0.85;

/** Standard normal at every step, with `correlation` between one step and the next. */
export function explorationNoise(state: State, shape: Shape, correlation: number): tf.Tensor {
  const fresh = normalNoise(state, shape);
  if (correlation === 0) return fresh;
  const noise: Variable = { name: "explorationNoise", shape, initial: (random) => random.normal() };
  state.write(noise, tf.add(tf.mul(state.read(noise), correlation), tf.mul(fresh, Math.sqrt(1 - correlation ** 2))));
  return state.read(noise);
}

/** Spread evenly over -1..1. */
export function randomActions(state: State, shape: Shape, correlation: number): tf.Tensor {
  if (correlation === 0) return tf.sub(tf.mul(state.uniform(shape), 2), 1);
  return tf.tanh(tf.mul(explorationNoise(state, shape, correlation), evenSpread));
}
