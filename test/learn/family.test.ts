// Each form of SAC, against figures worked out from its paper's equations.
import * as tf from "@tensorflow/tfjs-core";
import { expect, it } from "vitest";
import { projectToBins } from "../../src/learn/categorical-critics.js";
import { Categorical, indexOfHighest } from "../../src/learn/choices.js";
import { constant, gradientOf, sloped, updateByHand } from "../support/by-hand.js";
import { expectClose } from "../support/close.js";
import { runOnce } from "../support/learning.js";

const still = { learningRate: 1e-9 };
const logTemperature = [Math.log(0.5)];
const sac = (options) => updateByHand({ algorithm: "sac", ...options, settings: { ...still, ...options.settings } });

it("the first form fits a value network to the soft value, and the critics to its target", async () => {
  const result = await sac({
    settings: { valueNetwork: true, targetAveraging: 0.25 },
    batch: { rewards: [1], discounts: [0.9] },
    given: {
      logTemperature,
      ...constant("critics", [3, 5]),
      ...constant("value", [2]),
      ...constant("target.value", [10]),
    },
  });
  // The actor is a standard normal, and draws u = 1.
  const logProbability = -0.5 - Math.log(2 * Math.PI) / 2 - Math.log(1 - Math.tanh(1) ** 2);
  expectClose(result["loss/value"], [(2 - (3 - 0.5 * logProbability)) ** 2], 1e-5);
  expectClose(result["loss/critic"], [((3 - 10) ** 2 + (5 - 10) ** 2) / 2], 1e-5);
  expectClose(result["target.value.1.bias"], [8], 1e-5);
  expect(Object.keys(result).filter((name) => name.startsWith("target.critics"))).toEqual([]);
});

it("a deterministic actor has fixed noise, no entropy bonus and no temperature to learn", async () => {
  const members = [
    { slope: 2, offset: 0 },
    { slope: 1, offset: 7 },
  ];
  const result = await sac({
    settings: { deterministicActor: true },
    batch: { rewards: [1], discounts: [0.9] },
    given: { ...constant("actor", [0.3]), ...sloped("critics", members), ...sloped("target.critics", members) },
  });
  expectClose(result["value/target"], [1 + 0.9 * 2 * (Math.tanh(0.3) + 0.1)], 1e-5);
  expectClose(gradientOf(result, "actor.1.bias"), [-2 * (1 - Math.tanh(0.3) ** 2)], 1e-5);
  expect(result["loss/temperature"]).toBeUndefined();
});

const twoChoices = {
  choices: 2,
  batch: { actions: [[0, 1]], rewards: [1], discounts: [0.9] },
  given: {
    logTemperature,
    ...constant("actor", [Math.log(0.2), Math.log(0.8)]),
    ...constant("critics", [1, 6, 2, 4]),
    ...constant("target.critics", [3, 9, 5, 7]),
  },
};
const entropy = -(0.2 * Math.log(0.2) + 0.8 * Math.log(0.8));

it("discrete SAC takes the exact expectation of the lower value of each choice", async () => {
  const result = await sac(twoChoices);
  const wanted = 1 + 0.9 * (0.2 * 3 + 0.8 * 7 + 0.5 * entropy);
  expectClose(result["value/target"], [wanted], 1e-5);
  expectClose(result["loss/critic"], [((6 - wanted) ** 2 + (4 - wanted) ** 2) / 2], 1e-5);
  expectClose(result["loss/actor"], [-(0.2 * 1 + 0.8 * 4 + 0.5 * entropy)], 1e-5);
  const slope = 0.2 * 0.8 * (0.5 * Math.log(0.2 / 0.8) - (1 - 4));
  expectClose(gradientOf(result, "actor.1.bias"), [slope, -slope], 1e-5);
});

it("a discrete policy's entropy target is positive, so its temperature can rise", async () => {
  const result = await sac({ ...twoChoices, settings: { targetEntropyShare: 0.89 } });
  const gradient = 0.5 * (entropy - 0.89 * Math.LN2);
  expect(gradient).toBeLessThan(0);
  expectClose(gradientOf(result, "logTemperature"), [gradient], 1e-5);
});

it("Gumbel-softmax takes one choice, with the gradient of the relaxed one", async () => {
  // Gumbel noise of ln 8 and 0 turns shares of 0.2 and 0.8 into 2/3 and 1/3.
  const uniform = () => tf.tensor([[Math.exp(-1 / 8), Math.exp(-1)]]);
  const result = await sac({ ...twoChoices, uniform, settings: { discrete: "gumbel" } });
  expectClose(result["value/target"], [1 + 0.9 * (3 - 0.5 * Math.log(0.2))], 1e-5);
  const slope = (2 / 9) * (0.5 * Math.log(0.2 / 0.8) - (1 - 4)) + 0.5 * 0.8;
  expectClose(gradientOf(result, "actor.1.bias"), [slope, -slope], 1e-5);
});

function written(compute) {
  return runOnce((state) => {
    const value = compute(state);
    state.write({ name: "value", shape: value.shape }, value);
  }).then(({ value }) => value);
}

it("a discrete policy explores each choice as often as its probability says", async () => {
  const logits = Array(20_000).fill([0.1, 0.6, 0.3].map(Math.log));
  const drawn = await written((state) => indexOfHighest(new Categorical(tf.tensor(logits)).explore(state)));
  const shares = [0, 1, 2].map((choice) => drawn.filter((index) => index === choice).length / drawn.length);
  for (const [choice, share] of [0.1, 0.6, 0.3].entries()) expect(Math.abs(shares[choice] - share)).toBeLessThan(0.012);
});

it("the highest score is found however near or far the rest are, and the first wins a tie", async () => {
  const scores = [
    [1, 1 + 2 ** -23, 1],
    [-3e38, -3e38, 3e38],
    [5, 5, 5],
    [-2, -1, -1],
  ];
  expect(await written(() => indexOfHighest(tf.tensor(scores)))).toEqual([1, 2, 0, 1]);
});

it("a return's share goes to its two nearest bins, and one past the edge to the last", async () => {
  const projected = await written(() => projectToBins(tf.tensor([[0.5, 0.3, 0.2]]), tf.tensor([[-1, 0, 9]])));
  expectClose(projected, [0.5 * 0.2, 0.5 * 0.8 + 0.3, 0.2], 1e-5);
});

it("categorical critics learn the lower target's distribution, moved by the reward", async () => {
  const result = await sac({
    settings: { criticBins: 3, entropyInTarget: false },
    batch: { rewards: [1], discounts: [0.8] },
    given: {
      ...constant("critics", [0.2, 0.3, 0.5, 0.2, 0.3, 0.5].map(Math.log)),
      ...constant("target.critics", [0.1, 0.1, 0.8, 0.5, 0.25, 0.25].map(Math.log)),
    },
  });
  // Bins at -5, 0 and 5 move to -3, 1 and 5.
  const wanted = [0.5 * 0.6, 0.5 * 0.4 + 0.25 * 0.8, 0.25 * 0.2 + 0.25];
  const crossEntropy = -[0.2, 0.3, 0.5].reduce((sum, share, bin) => sum + wanted[bin] * Math.log(share), 0);
  expectClose(result["loss/critic"], [crossEntropy], 1e-5);
  expectClose(result["loss/actor"], [-0.5 - Math.log(2 * Math.PI) / 2 - Math.log(1 - Math.tanh(1) ** 2) - 1.5], 1e-5);
});

it("batch norm takes its statistics over the current and the next rows together", async () => {
  const result = await sac({
    settings: { criticBins: 3, batchNorm: true },
    batch: { observations: [1, 3], nextObservations: [5, 7], rewards: [0, 0], discounts: [1, 1] },
    given: { "critics.0.weight": [1, 0, 2, 0] },
  });
  expectClose(result["critics.0.batch.mean"], [4, 8], 1e-5);
  expectClose(result["critics.0.batch.scale"], [1 / Math.sqrt(5), 1 / Math.sqrt(20)], 1e-5);
});

it("unit weights keep each hidden unit's direction, and leave the output layer alone", async () => {
  const result = await sac({
    settings: { unitWeights: true, layerNorm: true },
    batch: { rewards: [0], discounts: [1] },
    given: { "critics.0.weight": [3, 4, 0, -2], "critics.1.weight": [5, 6] },
  });
  expectClose(result["critics.0.weight"], [0.6, 0.8, 0, -1], 1e-5);
  expectClose(result["critics.1.weight"], [5, 6], 1e-5);
});
