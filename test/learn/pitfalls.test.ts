// Each test is a mistake that was reported against a public SAC implementation. docs/learning.md lists them.
import * as tf from "@tensorflow/tfjs-core";
import { expect, it, vi } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { NStepWindows } from "../../src/learn/n-step.js";
import { Network } from "../../src/learn/networks.js";
import { agent as sac } from "../../src/learn/sac.js";
import { sacSettingsSchema } from "../../src/learn/settings.js";
import { normalNoise, SquashedGaussian } from "../../src/learn/squashed-gaussian.js";
import { expectClose } from "../support/close.js";
import * as learning from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

const { actionFor, advanceTo, differences, exportedPolicy, pointEnvironment } = learning;
const { restored, runOnce, savedState, startTraining } = learning;

const everything = {
  nStep: 3,
  policyDelay: 2,
  layerNorm: true,
  normalizeObservations: true,
  updatesPerStep: 0.7,
  replayCapacity: 25,
  noiseCorrelation: 0.8,
  smoothness: 0.5,
};
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const output = (state, name, value) => state.write({ name, shape: value.shape }, value);

/** One update on a fixed random batch, with every variable before and after. */
async function oneUpdate(kind, changes = {}, given = {}) {
  const agent = sac(
    { observation: 3, action: 2 },
    sacSettingsSchema.parse({ hidden: [8], policyDelay: 2, ...changes }),
  );
  const widths = { observations: 3, actions: 2, rewards: 1, nextObservations: 3, discounts: 1 };
  const step = (state) => {
    const column = (name) => state.read({ name, shape: [32, widths[name]], initial: (random) => random.uniform() });
    const batch = Object.fromEntries(Object.keys(widths).map((name) => [name, column(name)]));
    const keepingOld = {
      ...state,
      write(variable, value) {
        output(state, `old.${variable.name}`, state.read(variable));
        state.write(variable, value);
      },
    };
    for (const [name, value] of Object.entries(agent.updates[kind](keepingOld, batch))) output(state, name, value);
  };
  return runOnce(step, given);
}

it("a run stopped at any step and resumed equals an unbroken one", async () => {
  const unbroken = await startTraining(pointEnvironment({ copies: 2 }), everything);
  const stops = [];
  for (let steps = 0; steps <= 50; steps += 2) stops.push(await savedState(await advanceTo(unbroken, steps)));
  const expected = await savedState(await advanceTo(unbroken, 70));
  for (const stop of stops) {
    const resumed = await restored(await startTraining(pointEnvironment({ copies: 2 }), everything), stop);
    expect(differences(await savedState(await advanceTo(resumed, 70)), expected)).toEqual([]);
  }
});

it.each(["step", "reset"])("a run saved after its simulator died in a %s equals an unbroken one", async (call) => {
  const expected = await savedState(await advanceTo(await startTraining(pointEnvironment(), everything), 60));
  const broken = await advanceTo(await startTraining(pointEnvironment(), everything), 30);
  broken.environment[call] = () => Promise.reject(new Error("died"));
  await expect(advanceTo(broken, 60)).rejects.toThrow("died");
  const resumed = await restored(await startTraining(pointEnvironment(), everything), await savedState(broken));
  expect(differences(await savedState(await advanceTo(resumed, 60)), expected)).toEqual([]);
});

it("the same seed gives the same run, and another seed changes weights, warm-up and every copy", async () => {
  const [first, again, other] = await Promise.all(
    [1, 1, 2].map(async (seed) => {
      const environment = pointEnvironment({ copies: 3 });
      const reset = vi.spyOn(environment, "reset");
      const training = await startTraining(environment, {}, { seed });
      const early = await savedState(await advanceTo(training, 3));
      const late = await savedState(await advanceTo(training, 60));
      return { early, late, seeds: reset.mock.calls.flat(2).filter((value) => value !== null) };
    }),
  );
  expect(differences(first.late, again.late)).toEqual([]);
  expect(differences(first.early, other.early)).toEqual(expect.arrayContaining(["actor.0.weight", "training.actions"]));
  expect(new Set([...first.seeds, ...other.seeds]).size).toBe(first.seeds.length + other.seeds.length);
});

it.each([
  { end: "a time limit is not a terminal state", terminated: false, value: 1 / (1 - 0.9) },
  { end: "a terminal state has no future", terminated: true, value: 1 },
])("$end", async ({ terminated, value }) => {
  const move = () => ({ observation: [1], reward: 1, terminated });
  const environment = toyEnvironment({
    observation: boxSpace(1),
    action: boxSpace(1),
    timeLimit: 5,
    start: () => [1],
    move,
  });
  const settings = {
    discount: 0.9,
    nStep: 2,
    temperature: 0,
    learnTemperature: false,
    targetAveraging: 0.1,
    learningRate: 0.01,
  };
  const { learner } = await advanceTo(await startTraining(environment, settings), 1500);
  expect((await learner.metrics())["value/target"]).toBeCloseTo(value, 1);
});

it.each([
  ["truncated", [0.125, 0.25, 0.5]],
  ["faulted", [0.125, 0.25, 0.5]],
  ["terminated", [0, 0, 0]],
])("n-step windows stop at the true last observation of a %s episode", (outcome, discounts) => {
  const rows = [];
  const windows = new NStepWindows({ observation: 1, action: 1 }, { copies: 1, steps: 3, discount: 0.5 }, (row) =>
    rows.push([...row]),
  );
  const take = (from, reward, end = Outcome.running) =>
    windows.add(Float32Array.of(from), Float32Array.of(-from), {
      observations: [from + 1],
      rewards: [reward],
      outcomes: [end],
    });
  take(1, 8);
  take(2, 16);
  take(3, 32);
  take(4, 64, Outcome[outcome]);
  take(100, 1000);
  expect(rows).toEqual([
    [1, -1, 8 + 8 + 8, 0.125, 4],
    [2, -2, 16 + 16 + 16, discounts[0], 5],
    [3, -3, 32 + 32, discounts[1], 5],
    [4, -4, 64, discounts[2], 5],
  ]);
});

it("the entropy and its target do not shift with the action range", async () => {
  const [narrow, wide] = await Promise.all(
    [1, 128].map(async (reach) =>
      (await advanceTo(await startTraining(pointEnvironment({ reach })), 100)).learner.metrics(),
    ),
  );
  expect(wide).toEqual(narrow);
  expect(narrow.entropy).toBeLessThan(Math.log(2) + 0.2);
});

it("the squashed density integrates to 1, and stays finite where tanh has rounded to 1", async () => {
  const noise = Array.from({ length: 4001 }, (_, index) => (index - 2000) / 400);
  const sampled = (parameters) =>
    runOnce((state) => {
      const policy = new SquashedGaussian(tf.tensor2d([parameters]));
      const { actions, logProbabilities } = policy.sample(tf.tensor2d(noise, [noise.length, 1]));
      output(state, "actions", actions);
      output(state, "logs", logProbabilities);
    });
  const { actions, logs } = await sampled([0.4, -0.5]);
  const slices = actions
    .slice(1)
    .map((action, index) => ((action - actions[index]) * (Math.exp(logs[index]) + Math.exp(logs[index + 1]))) / 2);
  expect(mean(slices) * slices.length).toBeCloseTo(1, 3);

  // At u = 200, log(1 - tanh²u) is ln 4 - 400 to far more digits than float32 has.
  expect((await sampled([200, 0])).logs[2000]).toBeCloseTo(-0.5 * Math.log(2 * Math.PI) - Math.log(4) + 400, 3);
});

it("exploration noise is standard normal", async () => {
  const { noise } = await runOnce((state) => output(state, "noise", normalNoise(state, [50_000, 2])));
  expect(mean(noise)).toBeCloseTo(0, 1.7);
  expect(mean(noise.map((value) => value ** 2))).toBeCloseTo(1, 1.5);
  expect(mean(noise.map((value) => Number(Math.abs(value) < 1)))).toBeCloseTo(0.6827, 2);
  expect(mean(noise.slice(1).map((value, index) => value * noise[index]))).toBeCloseTo(0, 1.7);
});

it("the deterministic action is scaled to each dimension's own bounds", async () => {
  const action = boxSpace(3, [-0.17, 10, -4], [1.75, 30, -2]);
  const training = await startTraining(toyEnvironment({ observation: boxSpace(1), action }));
  training.learner.session.write("actor.2.weight", new Float32Array(16 * 6));
  training.learner.session.write("actor.2.bias", Float32Array.of(50, Math.atanh(-0.5), -50, 0, 0, 0));
  expectClose(actionFor(await exportedPolicy(training), [0.3]), [1.75, 15, -4], 1e-6);
});

it.each([Infinity, 3.4e38])("an action bound of %d is an error that asks for a real one", async (bound) => {
  const environment = toyEnvironment({ observation: boxSpace(1), action: boxSpace(2, [-1, -1], [1, bound]) });
  await expect(startTraining(environment)).rejects.toThrow(/action "x1" ranges from -1 to .* needs finite bounds/);
});

it("with one action dimension the temperature settles where the entropy meets its target", async () => {
  const training = await startTraining(pointEnvironment(), {
    learningRate: 0.01,
    batchSize: 64,
    normalizeObservations: true,
  });
  await advanceTo(training, 2000);
  const seen = [];
  while (seen.length < 1000) seen.push(await (await advanceTo(training, training.steps + 1)).learner.metrics());
  expect(seen.every(({ temperature }) => temperature > 0 && temperature < 1)).toBe(true);
  expect(mean(seen.map(({ entropy }) => entropy))).toBeCloseTo(-1, 0.3);
});

it("the temperature's loss is on the temperature, and its parameter is the logarithm", async () => {
  const after = await oneUpdate("all", { temperature: 0.25, learningRate: 0.1 });
  expect(after["loss/temperature"][0]).toBeCloseTo(0.25 * (after.entropy[0] + 2), 5);
  expect(after.logTemperature[0]).toBeCloseTo(Math.log(0.25) - 0.1, 5);
});

it("a fixed temperature stays fixed", async () => {
  const training = await startTraining(pointEnvironment(), { temperature: 0.2, learnTemperature: false });
  expect((await (await advanceTo(training, 100)).learner.metrics()).temperature).toBeCloseTo(0.2, 6);
});

it("the actor's loss holds the temperature, and the critics' gradient reaches the mean", async () => {
  const [cold, warm] = await Promise.all(
    [0, 0.5].map((temperature) =>
      oneUpdate("all", { temperature, learnTemperature: false }, { discounts: Array(32).fill(0) }),
    ),
  );
  expect(warm["loss/actor"][0] - cold["loss/actor"][0]).toBeCloseTo(-0.5 * warm.entropy[0], 5);
  for (const gradient of cold["adam.actor.1.bias.mean"].slice(0, 2)) expect(Math.abs(gradient)).toBeGreaterThan(1e-6);
});

it("each loss changes only its own parameters, and targets only follow", async () => {
  const [criticsOnly, all] = await Promise.all(
    ["critics", "all"].map((kind) => oneUpdate(kind, { targetAveraging: 0.25, learningRate: 0.1 })),
  );
  const changed = Object.keys(criticsOnly).filter((name) => name.startsWith("old."));
  expect(changed.filter((name) => !name.includes("critics"))).toEqual([]);
  for (const name of changed) expect(all[name.slice(4)]).toEqual(criticsOnly[name.slice(4)]);
  const followed = all["old.target.critics.0.weight"].map(
    (old, index) => 0.75 * old + 0.25 * all["critics.0.weight"][index],
  );
  expectClose(all["target.critics.0.weight"], followed, 1e-6);
});

it("the two critics share no weights", async () => {
  const critics = new Network("critics", { members: 2, inputs: 3, hidden: [8], outputs: 1 });
  const { gradient, "critics.0.weight": weights } = await runOnce((state) => {
    const firstCritic = (...tracked) => tf.sum(tf.split(critics.apply(tracked, tf.ones([4, 3])), 2, 0)[0]);
    output(state, "gradient", tf.grads(firstCritic)(critics.read(state))[0]);
  });
  expect(new Set(weights).size).toBe(48);
  expect(gradient.slice(0, 24).some((value) => value !== 0)).toBe(true);
  expect(gradient.slice(24).every((value) => value === 0)).toBe(true);
});

it("by default layers are 256 wide, the deviation depends on the state, and evaluation has no noise", async () => {
  const agent = sac({ observation: 1, action: 1 }, sacSettingsSchema.parse({}));
  const observations = [[-3], [3]];
  const found = await runOnce((state) => {
    output(state, "explored", agent.explore(state, tf.tensor2d(observations), tf.fill([2, 1], 0.4)));
    output(state, "exploited", agent.exploit({ read: state.read }, tf.tensor2d(observations)));
  });
  const [left, right] = found.explored.map((action, row) => Math.atanh(action) - Math.atanh(found.exploited[row]));
  expect(found["actor.1.weight"].length).toBe(256 * 256);
  expect(Math.abs(left / right - 1)).toBeGreaterThan(0.01);
});

it("the deviation is bounded, whatever the network gives", async () => {
  const { bounded, logs } = await runOnce((state) => {
    const policy = new SquashedGaussian(tf.tensor2d([[0, 0, -1e4, 1e4]]));
    output(state, "bounded", policy.logDeviation);
    output(state, "logs", policy.sample(tf.ones([1, 2])).logProbabilities);
  });
  expect(bounded).toEqual([-20, 2]);
  expect(Number.isFinite(logs[0])).toBe(true);
});

it("a delayed actor follows the count of updates, across calls and across a resume", async () => {
  const settings = { policyDelay: 3, updatesPerStep: 2 };
  const order = [];
  const watched = (training) => {
    const { session } = training.learner;
    const run = session.run.bind(session);
    session.run = (graphs, tick) => (
      order.push(...graphs.filter((name) => name === "all" || name === "critics")),
      run(graphs, tick)
    );
    return training;
  };
  const state = await savedState(await advanceTo(watched(await startTraining(pointEnvironment(), settings)), 12));
  await advanceTo(watched(await restored(await startTraining(pointEnvironment(), settings), state)), 16);
  expect(order).toEqual(Array(4).fill(["critics", "critics", "all"]).flat());
});

it("replay holds raw observations, and the exported policy holds the statistics, frozen", async () => {
  const environment = pointEnvironment();
  const training = await advanceTo(await startTraining(environment, { normalizeObservations: true }), 200);
  const { session } = training.learner;
  const seen = [...(await session.read("replay.table", 0, 200 * 7))].filter((_, index) => index % 7 === 1);
  expect(mean(seen)).toBeCloseTo(50, 0);
  expect((await session.read("normalizer.mean"))[1]).toBeCloseTo(mean(seen), 4);
  const variance = mean(seen.map((value) => (value - mean(seen)) ** 2));
  expect((await session.read("normalizer.scale"))[1]).toBeCloseTo(1 / Math.sqrt(variance), 3);

  // Unscaled, an input of 50 would drive the action to a bound.
  const policy = await exportedPolicy(training);
  const action = actionFor(policy, [0, 50]);
  expect(Math.abs(action[0])).toBeLessThan(0.5);
  actionFor(policy, [1000, 1000]);
  expect(actionFor(policy, [0, 50])).toEqual(action);
});

it("an infinite loss is noticed however many updates later, and cannot be saved", async () => {
  const training = await advanceTo(await startTraining(pointEnvironment()), 20);
  const { session } = training.learner;
  const table = (await session.read("replay.table", 0, 20 * 7)).slice();
  session.write(
    "replay.table",
    table.map((value, index) => (index % 7 === 3 ? 1e20 : value)),
  );
  await session.run(["all"], 0);
  session.write("replay.table", table);
  await session.run(["all", "all"], 1);
  await expect(training.learner.metrics()).rejects.toThrow("loss/critic is not finite");
  await expect(savedState(training)).rejects.toThrow("Learning diverged");
});
