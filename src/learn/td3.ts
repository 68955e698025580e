// TD3 (Fujimoto et al., 2018). With one critic, no target noise and no delay it is DDPG (Lillicrap et al., 2016).
import * as tf from "@tensorflow/tfjs-core";
import { z } from "zod";
import { InputError } from "../core/errors.js";
import { Adam } from "./adam.js";
import type { Agent, Sizes, Update } from "./agent.js";
import { PlainCritics } from "./critics.js";
import { Deterministic } from "./deterministic.js";
import { Network, TargetWeights } from "./networks.js";
import { count, replaySettingsSchema } from "./settings.js";

export const settingsSchema = replaySettingsSchema.extend({
  critics: count(16).default(2),
  policyDelay: count(1000).default(2),
  explorationNoise: z.number().min(0).default(0.1),
  targetNoise: z.number().min(0).default(0.2),
  targetNoiseClip: z.number().min(0).default(0.5),
});

export function agent(sizes: Sizes, settings: z.output<typeof settingsSchema>): Agent {
  if (sizes.choices) throw new InputError("td3 needs continuous actions. For discrete ones, take sac, dqn or ppo.");
  const actor = new Network("actor", { inputs: sizes.observation, hidden: settings.hidden, outputs: sizes.action });
  const actorTargets = new TargetWeights(actor, settings);
  const optimizer = new Adam("actor", actor.variables, settings);
  const critics = new PlainCritics(sizes, settings, settings.critics);

  const exploring = { deviation: settings.explorationNoise, clip: 2 };
  const smoothing = { deviation: settings.targetNoise, clip: settings.targetNoiseClip };
  const policyAt = (weights: tf.Tensor[], observations: tf.Tensor, noise = exploring): Deterministic =>
    new Deterministic(actor.apply(weights, observations), noise);

  const updateCritics: Update = (state, batch) =>
    critics.update(state, batch, (observations) => ({
      actions: policyAt(actorTargets.read(state), observations, smoothing).draw(state).actions,
      bonus: 0,
    }));

  /** The actor follows the first critic alone, and the targets move only when the actor does. */
  const updateAll: Update = (state, batch) => {
    const metrics = updateCritics(state, batch);
    const firstCritic = critics.network.read(state).map((members) => tf.slice(members, 0, 1));
    const loss = optimizer.minimize(state, (weights) =>
      tf.neg(tf.mean(critics.values(firstCritic, batch.observations, policyAt(weights, batch.observations).mode()))),
    );
    critics.targets.follow(state);
    actorTargets.follow(state);
    return { ...metrics, "loss/actor": loss };
  };

  return {
    explore: (state, observations, noise) => policyAt(actor.read(state), observations).explore(state, noise),
    exploit: (state, observations) => policyAt(actor.read(state), observations).mode(),
    updates: { all: updateAll, ...(settings.policyDelay > 1 && { critics: updateCritics }) },
    updateAfter: (done) => ((done + 1) % settings.policyDelay === 0 ? "all" : "critics"),
  };
}
