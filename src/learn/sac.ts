// Soft Actor-Critic, as in Haarnoja et al., "Soft Actor-Critic Algorithms and Applications" (2018).
import * as tf from "@tensorflow/tfjs-core";
import type { State, Variable } from "../graph/state.js";
import { actorPenalties, cloningLoss } from "./actor-losses.js";
import { Adam } from "./adam.js";
import type { Agent, Batch, Sizes, Update } from "./agent.js";
import { Network, TargetWeights } from "./networks.js";
import type { SacSettings } from "./settings.js";
import { normalNoise, SquashedGaussian } from "./squashed-gaussian.js";

type Tensor = tf.Tensor;
type Assessment = Record<"lower" | "soft" | "logProbabilities", Tensor>;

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

  function policyAt(weights: Tensor[], observations: Tensor): SquashedGaussian {
    return new SquashedGaussian(actor.apply(weights, observations));
  }

  /** [2, rows, 1]: each critic's value. */
  function values(weights: Tensor[], observations: Tensor, actions: Tensor): Tensor {
    return critics.apply(weights, tf.concat([observations, actions], 1));
  }

  /** For an action drawn from `policy`: the lower critic's value, and that with the entropy bonus (equation 3). */
  function assess(state: State, policy: SquashedGaussian, criticWeights: Tensor[], observations: Tensor): Assessment {
    const { actions, logProbabilities } = policy.sample(normalNoise(state, policy.mean.shape));
    const lower = tf.min(values(criticWeights, observations, actions), 0);
    return { lower, soft: tf.sub(lower, tf.mul(temperature(state), logProbabilities)), logProbabilities };
  }

  /** Equation 5. The target is computed outside the loss, so no gradient reaches it. */
  const updateCritics: Update = (state, batch) => {
    const nextPolicy = policyAt(actor.read(state), batch.nextObservations);
    const next = assess(state, nextPolicy, targets.read(state), batch.nextObservations);
    const wanted = tf.add(batch.rewards, tf.mul(batch.discounts, settings.entropyInTarget ? next.soft : next.lower));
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
      const policy = policyAt(weights, batch.observations);
      const { soft, logProbabilities } = assess(state, policy, critics.read(state), batch.observations);
      entropy = tf.keep(tf.neg(tf.mean(logProbabilities)));
      const penalties = actorPenalties(settings, batch, temperature(state), policy, (rows) => policyAt(weights, rows));
      return penalties.reduce((sum, penalty) => tf.add(sum, penalty), tf.neg(tf.mean(soft)));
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
    explore: (state, observations, noise) => policyAt(actor.read(state), observations).sample(noise).actions,
    exploit: (state, observations) => policyAt(actor.read(state), observations).mode(),
    clone: (state, { observations, actions }) => ({
      "loss/cloning": actorOptimizer.minimize(state, (weights) =>
        cloningLoss(policyAt(weights, observations), actions),
      ),
    }),
    updates: { all: updateAll, ...(settings.policyDelay > 1 && { critics: updateCritics }) },
    updateAfter: (count) => ((count + 1) % settings.policyDelay === 0 ? "all" : "critics"),
  };
}
