// Generalised advantage estimation (Schulman et al., 2016).
import * as tf from "@tensorflow/tfjs-core";
import type { Batch } from "./agent.js";

type Tensor = tf.Tensor;

/** Each row of `x` replaced by the one that many further on, or by zeros past the end. */
function later(x: Tensor, rows: number): Tensor {
  return tf.concat([tf.slice(x, rows), tf.fill([rows, x.shape[1]!], 0)]);
}

/** [rows, 1], like the values. The batch holds a row for each of `copies`, step after step. */
export function advantagesOf(batch: Batch, values: Tensor, nextValues: Tensor, lambda: number, copies: number): Tensor {
  const [rows] = values.shape;
  let sums = tf.sub(tf.add(batch.rewards, tf.mul(batch.discounts, nextValues)), values);
  if (rows === copies) return sums;
  // A sum goes on only into a step that starts where this one ended, and so stops at a time limit.
  const jumps = tf.max(tf.abs(tf.sub(batch.nextObservations, later(batch.observations, copies))), 1, true);
  let carries = tf.where(tf.greater(jumps, 0), tf.zerosLike(jumps), tf.mul(batch.discounts, lambda));
  // Each pass doubles the steps that a sum covers.
  for (let span = copies; span < rows; span *= 2) {
    sums = tf.add(sums, tf.mul(carries, later(sums, span)));
    carries = tf.mul(carries, later(carries, span));
  }
  return sums;
}
