// What an actor may be asked for besides return: to move smoothly, and to do as it was shown.
import * as tf from "@tensorflow/tfjs-core";
import type { Batch } from "./agent.js";
import type { Distribution } from "./sac-policies.js";
import type { SacSettings } from "./settings.js";
import { SquashedGaussian } from "./squashed-gaussian.js";

type Tensor = tf.Tensor;

/** A cloned policy goes on to explore this near to what it was shown. */
const clonedDeviation = 0.2;

/** [rows, 1] */
function squaredDistances(some: Tensor, others: Tensor | number): Tensor {
  return tf.sum(tf.square(tf.sub(some, others)), -1, true);
}

export function cloningLoss(policy: Distribution, actions: Tensor): Tensor {
  const errors = squaredDistances(policy.mode(), actions);
  if (!(policy instanceof SquashedGaussian)) return tf.mean(errors);
  const deviationErrors = squaredDistances(policy.logDeviation, Math.log(clonedDeviation));
  return tf.mean(tf.add(errors, tf.mul(deviationErrors, 0.1)));
}

/** Scalars to add to the actor's loss. `policy` is `policyAt` the batch's observations. */
export function actorPenalties(
  { smoothness, cloningWeight }: SacSettings,
  { actions, nextObservations, demonstratedRows = 0 }: Batch,
  temperature: Tensor,
  policy: Distribution,
  policyAt: (observations: Tensor) => Distribution,
): Tensor[] {
  const penalties: Tensor[] = [];
  if (smoothness > 0) {
    // The temporal term of CAPS (Mysore et al., 2021). The temperature follows the scale of the rewards, so one
    // weight serves every task, where a fixed one would drown a sparse reward.
    const weight = tf.mul(temperature, smoothness);
    penalties.push(tf.mul(tf.mean(squaredDistances(policy.mode(), policyAt(nextObservations).mode())), weight));
  }
  if (cloningWeight > 0 && demonstratedRows > 0) {
    const shares = Array.from({ length: actions.shape[0] }, (_, row) => [
      row < demonstratedRows ? cloningWeight / demonstratedRows : 0,
    ]);
    penalties.push(tf.sum(tf.mul(squaredDistances(policy.mode(), actions), shares)));
  }
  return penalties;
}
