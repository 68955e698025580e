// Values that change as a run goes on.
import * as tf from "@tensorflow/tfjs-core";
import type { State, Variable } from "../graph/state.js";
import type { LearnerSettings } from "./settings.js";

/** The steps taken so far. The learner keeps it current. */
export const stepsVariable: Variable = { name: "input.steps", shape: [] };

/** From 1 at the start to `finalShare` after `steps` steps, and level from there on. */
export function decay(state: State, { steps, shape, finalShare }: NonNullable<LearnerSettings["schedule"]>): tf.Tensor {
  const done = tf.minimum(tf.div(state.read(stepsVariable), steps), 1);
  const left = shape === "linear" ? tf.sub(1, done) : tf.mul(tf.add(tf.cos(tf.mul(done, Math.PI)), 1), 0.5);
  return tf.add(tf.mul(left, 1 - finalShare), finalShare);
}
