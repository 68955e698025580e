// TD3, DQN and PPO, against figures worked out from their papers' equations.
import * as tf from "@tensorflow/tfjs-core";
import { it } from "vitest";
import { advantagesOf } from "../../src/learn/advantages.js";
import { constant, gradientOf, sloped, updateByHand } from "../support/by-hand.js";
import { expectClose } from "../support/close.js";
import { runOnce } from "../support/learning.js";

const still = { learningRate: 1e-9 };

function td3(settings, members, updates) {
  return updateByHand({
    algorithm: "td3",
    settings: { ...still, targetAveraging: 0.5, ...settings },
    batch: { rewards: [1], discounts: [0.9] },
    given: {
      ...constant("actor", [0.6]),
      ...constant("target.actor", [0.2]),
      ...sloped("critics", members),
      ...sloped("target.critics", members),
    },
    updates,
  });
}
const members = [
  { slope: 3, offset: 7 },
  { slope: 2, offset: 0 },
];

it("TD3's target is the lower critic at the target actor's action, with clipped noise", async () => {
  const result = await td3({ targetNoise: 0.7 }, members);
  expectClose(result["value/target"], [1 + 0.9 * 2 * (Math.tanh(0.2) + 0.5)], 1e-5);
});

it("TD3's actor follows the first critic, and the targets move only with it", async () => {
  const result = await td3({}, members);
  expectClose(gradientOf(result, "actor.1.bias"), [-3 * (1 - Math.tanh(0.6) ** 2)], 1e-5);
  expectClose(result["target.actor.1.bias"], [0.4], 1e-5);
  expectClose((await td3({}, members, ["critics"]))["target.actor.1.bias"], [0.2], 1e-5);
});

it("DDPG has one critic and no noise in its target", async () => {
  const result = await td3({ critics: 1, targetNoise: 0, policyDelay: 1 }, members.slice(0, 1));
  expectClose(result["value/target"], [1 + 0.9 * (3 * Math.tanh(0.2) + 7)], 1e-5);
});

function dqn(settings, online, target) {
  return updateByHand({
    algorithm: "dqn",
    choices: 2,
    settings,
    batch: {
      actions: [
        [1, 0],
        [0, 1],
      ],
      rewards: [1, 1.5],
      discounts: [0.5, 0],
    },
    given: { ...constant("values", online), ...constant("target.values", target) },
  });
}

it("DQN takes the target's highest value, under a Huber loss", async () => {
  const result = await dqn({ double: false }, [1, 2], [8, 4]);
  expectClose(result["loss/critic"], [(5 - 1 - 0.5 + 0.5 * 0.5 ** 2) / 2], 1e-5);
  expectClose(gradientOf(result, "values.1.bias"), [-1 / 2, 0.5 / 2], 1e-5);
});

it("double DQN values the online network's choice by the target", async () => {
  expectClose((await dqn({}, [1, 2], [8, 4]))["value/target"], [(1 + 0.5 * 4 + 1.5) / 2], 1e-5);
});

it("dueling DQN adds the state's value to advantages with their mean taken out", async () => {
  expectClose((await dqn({ dueling: true }, [1, 2, 0], [8, 4, 10]))["value/target"], [(1 + 0.5 * 8 + 1.5) / 2], 1e-5);
});

it("advantages are the backward recursion's, and stop at a terminal state and at a time limit", async () => {
  const [copies, steps, lambda] = [3, 11, 0.8];
  const rows = [...Array(copies * steps).keys()];
  const [terminal, truncated] = [7, 17];
  const fields = {
    observations: rows,
    nextObservations: rows.map((row) => (row === truncated ? -1 : row + copies)),
    rewards: rows.map(Math.sin),
    discounts: rows.map((row) => (row === terminal ? 0 : 0.9)),
    values: rows.map(Math.cos),
    nextValues: rows.map((row) => Math.cos(row + copies)),
  };
  const expected = [];
  for (const row of rows.toReversed()) {
    const later = row === truncated ? 0 : lambda * (expected[row + copies] ?? 0);
    expected[row] = fields.rewards[row] + fields.discounts[row] * (fields.nextValues[row] + later) - fields.values[row];
  }
  const { found } = await runOnce((state) => {
    const batch = Object.fromEntries(
      Object.keys(fields).map((name) => [name, state.read({ name, shape: [rows.length, 1] })]),
    );
    state.write(
      { name: "found", shape: [rows.length, 1] },
      advantagesOf(batch, batch.values, batch.nextValues, lambda, copies),
    );
  }, fields);
  expectClose(found, expected, 1e-5);
});

const ppo = (options) =>
  updateByHand({
    algorithm: "ppo",
    ...options,
    settings: { ...still, gradientClip: 100, normalizeAdvantages: false, ...options.settings },
  });

it("PPO gives no gradient where the ratio has gone too far the way of the advantage", async () => {
  // Observation, one-hot action, old log-probability, advantage, return. The policy now gives each choice 0.5.
  const rollout = [
    [0, 1, 0, Math.log(0.25), 1, 0],
    [0, 1, 0, Math.log(0.25), -3, 0],
    [0, 0, 1, Math.log(1), -1, 6],
  ];
  const result = await ppo({
    choices: 2,
    settings: { rolloutSteps: 3 },
    batch: { rewards: [0] },
    given: { rollout: rollout.flat() },
    updates: ["improve"],
  });
  expectClose(result["loss/actor"], [-(1.2 * 1 + 2 * -3 + 0.8 * -1) / 3], 1e-5);
  expectClose(gradientOf(result, "actor.1.bias"), [(3 * 2 * 0.5) / 3, (-3 * 2 * 0.5) / 3], 1e-5);
  expectClose(result["loss/critic"], [36 / 3], 1e-5);
});

it.each([
  ["A2C", true, [1 + 0.5 * (2 + 0.5 * 4) - 4, 2 + 0.5 * 4 - 4]],
  ["REINFORCE", false, [1 + 0.5 * 2, 2]],
])("as %s, the gradient is the advantage times the score", async (_, baseline, advantages) => {
  const us = [0.5, -1.5];
  const result = await ppo({
    settings: { rolloutSteps: 2, epochs: 1, lambda: 1, baseline },
    batch: { actions: us.map(Math.tanh), rewards: [1, 2], discounts: [0.5, 0.5] },
    given: { ...constant("critic", [4]), logDeviation: [Math.LN2] },
    updates: ["assess", "improve"],
    uniform: (shape) => tf.fill(shape, NaN),
  });
  const gradient = (score) => [-(advantages[0] * score(us[0]) + advantages[1] * score(us[1])) / 2];
  expectClose(
    gradientOf(result, "actor.1.bias"),
    gradient((u) => u / 4),
    1e-5,
  );
  expectClose(
    gradientOf(result, "logDeviation"),
    gradient((u) => u ** 2 / 4 - 1),
    1e-5,
  );
});
