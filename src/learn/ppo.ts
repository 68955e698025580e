// PPO (Schulman et al., 2017). One pass over the whole rollout makes it A2C, and no baseline then makes it REINFORCE.
import * as tf from "@tensorflow/tfjs-core";
import { z } from "zod";
import { InputError } from "../core/errors.js";
import type { State, Variable } from "../graph/state.js";
import { Adam } from "./adam.js";
import { advantagesOf } from "./advantages.js";
import type { Agent, Sizes, Update } from "./agent.js";
import { Categorical } from "./choices.js";
import { Network, standardizeRows } from "./networks.js";
import { count, layers, learnerSettingsSchema, share } from "./settings.js";
import { SquashedGaussian } from "./squashed-gaussian.js";

type Tensor = tf.Tensor;

export const settingsSchema = learnerSettingsSchema.extend({
  hidden: layers.default([64, 64]),
  normalizeObservations: z.boolean().default(true),
  normalizeRewards: z.boolean().default(true),
  batchSize: count(2 ** 24).default(64),
  gradientClip: z.number().positive().default(0.5),
  rolloutSteps: count(100_000).default(200),
  epochs: count(1000).default(10),
  clip: z.number().positive().default(0.2),
  lambda: share.default(0.95),
  baseline: z.boolean().default(true),
  normalizeAdvantages: z.boolean().default(true),
  entropyWeight: z.number().min(0).default(0),
});

export function agent(sizes: Sizes, settings: z.output<typeof settingsSchema>, copies: number): Agent {
  const { hidden, layerNorm, clip, baseline } = settings;
  const rows = copies * settings.rolloutSteps;
  if (rows > 2 ** 24) throw new InputError(`ppo.rolloutSteps × copies is ${rows}, and may be at most ${2 ** 24}.`);
  const [inputs, outputs] = [sizes.observation, sizes.choices ?? sizes.action];
  const actor = new Network("actor", { inputs, hidden, outputs });
  const critic = new Network("critic", { inputs, hidden, outputs: 1, layerNorm });
  const logDeviation: Variable = { name: "logDeviation", shape: [1, outputs], initial: () => -0.5 };
  const policyVariables = sizes.choices ? actor.variables : [...actor.variables, logDeviation];
  const actorOptimizer = new Adam("actor", policyVariables, settings);
  const criticOptimizer = new Adam("critic", critic.variables, settings);

  /** Observation, action, the action's log-probability when it was taken, advantage and return. */
  const columns = [inputs, outputs, 1, 1, 1];
  const assessed: Variable = { name: "rollout", shape: [rows, inputs + outputs + 3] };
  const perRollout = 1 + settings.epochs * Math.ceil(rows / settings.batchSize);

  function policyAt(weights: Tensor[], observations: Tensor): Categorical | SquashedGaussian {
    const output = actor.apply(weights, observations);
    if (sizes.choices) return new Categorical(output);
    return new SquashedGaussian(tf.concat([output, tf.add(tf.fill(output.shape, 0), weights.at(-1)!)], 1));
  }
  const currentPolicy = (state: State, observations: Tensor): ReturnType<typeof policyAt> =>
    policyAt(
      policyVariables.map((variable) => state.read(variable)),
      observations,
    );

  const assess: Update = (state, batch) => {
    const valueAt = (observations: Tensor): Tensor =>
      baseline ? critic.apply(critic.read(state), observations) : tf.fill([rows, 1], 0);
    const values = valueAt(batch.observations);
    const advantages = advantagesOf(batch, values, valueAt(batch.nextObservations), settings.lambda, copies);
    const returns = tf.add(values, advantages);
    const taken = currentPolicy(state, batch.observations).logProbabilitiesOf(batch.actions);
    const scaled = settings.normalizeAdvantages ? standardizeRows(advantages) : advantages;
    state.write(assessed, tf.concat([batch.observations, batch.actions, taken, scaled, returns], 1));
    return { "value/target": tf.mean(returns) };
  };

  const improve: Update = (state) => {
    const all = state.read(assessed);
    const batch = settings.batchSize < rows ? state.sampleRows(all, tf.scalar(rows), settings.batchSize) : all;
    const [observations, actions, taken, advantages, returns] = tf.split(batch, columns, 1);
    const actorLoss = actorOptimizer.minimize(state, (weights) => {
      const policy = policyAt(weights, observations);
      // Bounded, since a ratio that overflows would give a gradient of zero times infinity.
      const ratios = tf.exp(tf.minimum(tf.sub(policy.logProbabilitiesOf(actions), taken), 20));
      const gains = tf.minimum(
        tf.mul(ratios, advantages),
        tf.mul(tf.clipByValue(ratios, 1 - clip, 1 + clip), advantages),
      );
      return tf.neg(tf.mean(tf.add(gains, tf.mul(policy.entropy(), settings.entropyWeight))));
    });
    const criticLoss = (weights: Tensor[]): Tensor =>
      tf.mean(tf.square(tf.sub(critic.apply(weights, observations), returns)));
    return { "loss/actor": actorLoss, ...(baseline && { "loss/critic": criticOptimizer.minimize(state, criticLoss) }) };
  };

  return {
    explore: (state, observations, noise) => currentPolicy(state, observations).explore(state, noise),
    exploit: (state, observations) => currentPolicy(state, observations).mode(),
    updates: { assess, improve },
    updateAfter: (done) => (done % perRollout === 0 ? "assess" : "improve"),
    rollout: { rows, updates: perRollout },
  };
}
