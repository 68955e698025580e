// Soft Actor-Critic, as in Haarnoja et al., "Soft Actor-Critic Algorithms and Applications" (2018).
import * as tf from "@tensorflow/tfjs-core";
import { InputError } from "../core/errors.js";
import type { State, Variable } from "../graph/state.js";
import { actorPenalties, cloningLoss } from "./actor-losses.js";
import { Adam } from "./adam.js";
import type { Agent, Batch, Sizes, Update } from "./agent.js";
import { CategoricalCritics } from "./categorical-critics.js";
import { type Critics, CriticsWithValueNetwork, PlainCritics } from "./critics.js";
import { Network } from "./networks.js";
import { type Distribution, policyKind } from "./sac-policies.js";
import type { SacSettings } from "./settings.js";

export { sacSettingsSchema as settingsSchema } from "./settings.js";

type Tensor = tf.Tensor;

function criticsFor(sizes: Sizes, settings: SacSettings): Critics {
  if (!settings.criticBins)
    return new (settings.valueNetwork ? CriticsWithValueNetwork : PlainCritics)(sizes, settings);
  if (sizes.choices)
    throw new InputError("sac.criticBins, which the sample-efficient preset sets, needs continuous actions.");
  return new CategoricalCritics(sizes, settings, settings.criticBins);
}

export function agent(sizes: Sizes, settings: SacSettings): Agent {
  const { outputs, targetEntropy, from: policyFrom } = policyKind(sizes, settings);
  const hidden = settings.actorHidden ?? settings.hidden;
  const actor = new Network("actor", { inputs: sizes.observation, hidden, outputs });
  const critics = criticsFor(sizes, settings);
  const logTemperature: Variable = { name: "logTemperature", shape: [], initial: () => Math.log(settings.temperature) };
  const actorOptimizer = new Adam("actor", actor.variables, settings);
  const temperatureOptimizer = new Adam("logTemperature", [logTemperature], settings);

  function temperature(state: State): Tensor {
    return settings.temperature === 0 ? tf.scalar(0) : tf.exp(state.read(logTemperature));
  }

  function policyAt(weights: Tensor[], observations: Tensor): Distribution {
    return policyFrom(actor.apply(weights, observations));
  }

  /** Equations 3 and 5: the value of what comes next has the entropy bonus in it. */
  const updateCritics: Update = (state, batch) => {
    const metrics = critics.update(state, batch, (observations) => {
      const { actions, logProbabilities } = policyAt(actor.read(state), observations).draw(state);
      return { actions, bonus: settings.entropyInTarget ? tf.neg(tf.mul(temperature(state), logProbabilities)) : 0 };
    });
    critics.targets.follow(state);
    return metrics;
  };

  /** Equation 9. */
  function updateActor(state: State, batch: Batch): { loss: Tensor; entropy: Tensor } {
    let entropy!: Tensor;
    const loss = actorOptimizer.minimize(state, (weights) => {
      const policy = policyAt(weights, batch.observations);
      const { actions, logProbabilities } = policy.draw(state);
      const soft = tf.sub(
        critics.lowest(state, batch.observations, actions),
        tf.mul(temperature(state), logProbabilities),
      );
      entropy = tf.keep(tf.neg(tf.mean(logProbabilities)));
      const penalties = actorPenalties(settings, batch, temperature(state), policy, (rows) => policyAt(weights, rows));
      return penalties.reduce((sum, penalty) => tf.add(sum, penalty), tf.neg(tf.mean(soft)));
    });
    return { loss, entropy };
  }

  /** Equation 18. The parameter is the logarithm, which keeps the temperature positive. */
  function updateTemperature(state: State, excessEntropy: Tensor): Tensor {
    return temperatureOptimizer.minimize(state, ([weight]) => tf.mul(tf.exp(weight), excessEntropy));
  }

  const updateAll: Update = (state, batch) => {
    const metrics = { temperature: temperature(state), ...updateCritics(state, batch) };
    const { loss, entropy } = updateActor(state, batch);
    const isSteered = settings.learnTemperature && targetEntropy !== undefined;
    const learned = isSteered && { "loss/temperature": updateTemperature(state, tf.sub(entropy, targetEntropy)) };
    return { ...metrics, "loss/actor": loss, entropy, ...learned };
  };

  return {
    explore: (state, observations, noise) => policyAt(actor.read(state), observations).explore(state, noise),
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
