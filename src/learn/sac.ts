// Soft Actor-Critic, as in Haarnoja et al., "Soft Actor-Critic Algorithms and Applications" (2018).
import * as tf from "@tensorflow/tfjs-core";
import type { State, Variable } from "../graph/state.js";
import { Adam } from "./adam.js";
import type { Agent, Batch, Sizes, Update } from "./agent.js";
import { Network, TargetWeights } from "./networks.js";
import type { SacSettings } from "./settings.js";
import { normalNoise, SquashedGaussian } from "./squashed-gaussian.js";

type Tensor = tf.Tensor;

export function sac(sizes: Sizes, settings: SacSettings): Agent {
  const { hidden, layerNorm, learningRate } = settings;
  const actor = new Network("actor", { inputs: sizes.observation, hidden, outputs: 2 * sizes.action });
  const criticInputs = sizes.observation + sizes.action;
  const critics = new Network("critics", { members: 2, inputs: criticInputs, hidden, outputs: 1, layerNorm });
  const targets = new TargetWeights(critics);
  const logTemperature: Variable = { name: "logTemperature", shape: [], initial: () => Math.log(settings.temperature) };
  const targetEntropy = settings.targetEntropyPerDimension * sizes.action;

  const actorOptimizer = new Adam("actor", actor.variables, learningRate);
  const criticOptimizer = new Adam("critics", critics.variables, learningRate);
  const temperatureOptimizer = new Adam("logTemperature", [logTemperature], learningRate);

  function temperature(state: State): Tensor {
    return tf.exp(state.read(logTemperature));
  }

  function sample(state: State, weights: Tensor[], observations: Tensor): ReturnType<SquashedGaussian["sample"]> {
    const policy = new SquashedGaussian(actor.apply(weights, observations));
    return policy.sample(normalNoise(state, policy.mean.shape));
  }

  /** [2, rows, 1]: each critic's value. */
  function values(weights: Tensor[], observations: Tensor, actions: Tensor): Tensor {
    return critics.apply(weights, tf.concat([observations, actions], 1));
  }

  /** The lower critic's value plus the entropy bonus, for an action drawn from the actor (equation 3). */
  function softValues(state: State, actorWeights: Tensor[], criticWeights: Tensor[], observations: Tensor): Tensor[] {
    const { actions, logProbabilities } = sample(state, actorWeights, observations);
    const lower = tf.min(values(criticWeights, observations, actions), 0);
    return [tf.sub(lower, tf.mul(temperature(state), logProbabilities)), logProbabilities];
  }

  /** Equation 5. The target is computed outside the loss, so no gradient reaches it. */
  const updateCritics: Update = (state, batch) => {
    const [nextValues] = softValues(state, actor.read(state), targets.read(state), batch.nextObservations);
    const wanted = tf.add(batch.rewards, tf.mul(batch.discounts, nextValues));
    // Half of each critic's mean squared error, summed over the two.
    const loss = criticOptimizer.minimize(state, (weights) =>
      tf.mean(tf.square(tf.sub(values(weights, batch.observations, batch.actions), wanted))),
    );
    targets.follow(state, settings.targetAveraging);
    return { "loss/critic": loss, "value/target": tf.mean(wanted) };
  };

  /** Equation 9. */
  function updateActor(state: State, batch: Batch): { loss: Tensor; entropy: Tensor } {
    let entropy!: Tensor;
    const loss = actorOptimizer.minimize(state, (weights) => {
      const [actorValues, logProbabilities] = softValues(state, weights, critics.read(state), batch.observations);
      entropy = tf.keep(tf.neg(tf.mean(logProbabilities)));
      return tf.neg(tf.mean(actorValues));
    });
    return { loss, entropy };
  }

  /** Equation 18. The parameter is the logarithm, which keeps the temperature positive. */
  function updateTemperature(state: State, entropy: Tensor): Tensor {
    return temperatureOptimizer.minimize(state, ([weight]) => tf.mul(tf.exp(weight), tf.sub(entropy, targetEntropy)));
  }

  const updateAll: Update = (state, batch) => {
    const metrics = { temperature: temperature(state), ...updateCritics(state, batch) };
    const { loss, entropy } = updateActor(state, batch);
    const learned = settings.learnTemperature && { "loss/temperature": updateTemperature(state, entropy) };
    return { ...metrics, "loss/actor": loss, entropy, ...learned };
  };

  return {
    explore: (state, observations) => sample(state, actor.read(state), observations).actions,
    exploit: (state, observations) => new SquashedGaussian(actor.apply(actor.read(state), observations)).mode(),
    updates: { all: updateAll, ...(settings.policyDelay > 1 && { critics: updateCritics }) },
    updateAfter: (count) => ((count + 1) % settings.policyDelay === 0 ? "all" : "critics"),
  };
}
