// DQN (Mnih et al., 2015), with its double (van Hasselt et al., 2016) and dueling (Wang et al., 2016) forms.
import * as tf from "@tensorflow/tfjs-core";
import { z } from "zod";
import { InputError } from "../core/errors.js";
import { Adam } from "./adam.js";
import type { Agent, Sizes, Update } from "./agent.js";
import { indexOfHighest, oneHot, weighted } from "./choices.js";
import { meanLoss } from "./critics.js";
import { Network, TargetWeights } from "./networks.js";
import { decay } from "./schedule.js";
import { replaySettingsSchema, share } from "./settings.js";

type Tensor = tf.Tensor;

export const settingsSchema = replaySettingsSchema.extend({
  double: z.boolean().default(true),
  dueling: z.boolean().default(false),
  finalExploration: share.default(0.05),
  explorationSteps: z.int().min(1).default(20_000),
});

/** Half the square up to an error of 1, and linear beyond. */
function huber(errors: Tensor): Tensor {
  const inner = tf.clipByValue(errors, -1, 1);
  return tf.mul(inner, tf.sub(errors, tf.mul(inner, 0.5)));
}

export function agent({ observation, choices }: Sizes, settings: z.output<typeof settingsSchema>): Agent {
  if (!choices) throw new InputError("dqn needs discrete actions. For continuous ones, take sac, td3 or ppo.");
  const { hidden, layerNorm, dueling } = settings;
  const network = new Network("values", { inputs: observation, hidden, outputs: choices + Number(dueling), layerNorm });
  const targets = new TargetWeights(network, settings);
  const optimizer = new Adam("values", network.variables, settings);

  /** [rows, choices] */
  const values = (weights: Tensor[], observations: Tensor): Tensor => {
    const outputs = network.apply(weights, observations);
    if (!dueling) return outputs;
    const [advantages, value] = tf.split(outputs, [choices, 1], 1);
    return tf.add(value, tf.sub(advantages, tf.mean(advantages, 1, true)));
  };

  const update: Update = (state, batch) => {
    const next = values(targets.read(state), batch.nextObservations);
    const judged = settings.double ? values(network.read(state), batch.nextObservations) : next;
    const wanted = tf.add(
      batch.rewards,
      tf.mul(batch.discounts, weighted(next, oneHot(indexOfHighest(judged), choices))),
    );
    const loss = optimizer.minimize(state, (weights) => {
      const taken = weighted(values(weights, batch.observations), batch.actions);
      const errors = tf.reshape(tf.sub(taken, wanted), [1, -1, 1]);
      return meanLoss(batch, huber(errors), errors);
    });
    targets.follow(state);
    return { "loss/critic": loss, "value/target": tf.mean(wanted) };
  };

  return {
    explore(state, observations) {
      const [rows] = observations.shape;
      const schedule = {
        shape: "linear",
        steps: settings.explorationSteps,
        finalShare: settings.finalExploration,
      } as const;
      const isRandom = tf.less(state.uniform([rows, 1]), decay(state, schedule));
      return tf.where(isRandom, state.uniform([rows, choices]), values(network.read(state), observations));
    },
    exploit: (state, observations) => values(network.read(state), observations),
    updates: { all: update },
    updateAfter: () => "all",
  };
}
