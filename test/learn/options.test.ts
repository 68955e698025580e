// What any algorithm can be given: ways to draw from replay, to step and to treat rewards.
import * as tf from "@tensorflow/tfjs-core";
import { expect, it, onTestFinished } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { Random } from "../../src/core/random.js";
import { trace } from "../../src/graph/trace.js";
import { Adam } from "../../src/learn/adam.js";
import { meanLoss } from "../../src/learn/critics.js";
import { NStepWindows } from "../../src/learn/n-step.js";
import { Network, TargetWeights } from "../../src/learn/networks.js";
import { Priorities } from "../../src/learn/priorities.js";
import { Replay } from "../../src/learn/replay.js";
import { ReturnScale } from "../../src/learn/return-scale.js";
import { gradientOf } from "../support/by-hand.js";
import { expectClose } from "../support/close.js";
import {
  actionFor,
  advanceTo,
  differences,
  exportedPolicy,
  plainEngine,
  pointEnvironment,
  restored,
  runOnce,
  savedState,
  startTraining,
} from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

/** One step down 3x + 4y. */
function descend(settings, given) {
  const variables = ["x", "y"].map((name) => ({ name, shape: [] }));
  const loss = ([x, y]) => tf.add(tf.mul(x, 3), tf.mul(y, 4));
  return runOnce(
    (state) => void new Adam("both", variables, { learningRate: 1, ...settings }).minimize(state, loss),
    given,
  );
}

it.each([
  [1, [0.6, 0.8]],
  [6, [3, 4]],
])("a clip of %s shortens all gradients together, or not at all", async (gradientClip, expected) => {
  const result = await descend({ gradientClip });
  expectClose([...gradientOf(result, "x"), ...gradientOf(result, "y")], expected, 1e-5);
});

it.each([
  ["linear", 0, 1],
  ["linear", 250, 0.8],
  ["linear", 5000, 0.2],
  ["cosine", 250, 0.2 + 0.4 * (1 + Math.SQRT1_2)],
  ["cosine", 5000, 0.2],
])("a %s schedule at step %s gives %s of the learning rate", async (shape, steps, share) => {
  // Adam's first step is as long as the learning rate.
  const { x } = await descend({ schedule: { steps: 1000, shape, finalShare: 0.2 } }, { "input.steps": [steps] });
  expectClose(x, [-share], 1e-5);
});

it.each([
  [{ targetAveraging: 1, targetPeriod: 3 }, [0, 0, 3, 3, 3, 6]],
  [{ targetAveraging: 0.5, targetPeriod: 1 }, [0.5, 1.25, 2.125, 3.0625, 4.03125, 5.015625]],
])("targets follow %o", async (settings, expected) => {
  const network = new Network("net", { inputs: 1, hidden: [], outputs: 1 });
  const targets = new TargetWeights(network, settings);
  const { seen } = await runOnce(
    (state) => {
      const history = expected.map((_, call) => {
        state.write(network.variables[0], tf.fill([1, 1], call + 1));
        targets.follow(state);
        return targets.read(state)[0];
      });
      state.write({ name: "seen", shape: [6, 1] }, tf.concat(history));
    },
    { "target.net.0.weight": [0] },
  );
  expect(seen).toEqual(expected);
});

async function prioritised(errors, settings, steps = 0) {
  const rows = 600;
  const priorities = new Priorities(7, rows, settings);
  const values = {};
  const session = {
    write: (name, array) => (values[name] = [...array]),
    read: async () => values["input.picks"].map((row) => errors[row]),
  };
  for (const row of errors.keys()) priorities.add(row);
  priorities.choose(session, new Random(1), steps);
  await priorities.revise(session);
  priorities.add(errors.length);
  priorities.choose(session, new Random(2), steps);
  const ofRow = (row) => values["input.weights"].filter((_, index) => values["input.picks"][index] === row);
  return Array.from({ length: 7 }, (_, row) => ({ draws: ofRow(row).length, weight: ofRow(row)[0] }));
}

it("rows are drawn by a power of their error, a new one as the highest, and weighted against that bias", async () => {
  const found = await prioritised([1, 9, 16], { exponent: 0.5, correction: 0.5 });
  for (const [row, priority] of [1, 3, 4, 4].entries()) {
    expect(Math.abs(found[row].draws - (600 * priority) / 12)).toBeLessThanOrEqual(1);
    expect(found[row].weight).toBeCloseTo(priority ** -0.5, 5);
  }
  expect(found.slice(4).map(({ draws }) => draws)).toEqual([0, 0, 0]);
});

it("the correction rises to its full strength", async () => {
  const [, { weight }] = await prioritised([1, 4], { exponent: 1, correction: 0.4, fullCorrectionAt: 100 }, 50);
  expect(weight).toBeCloseTo(4 ** -0.7, 5);
});

it("the critics' loss takes those weights, and gives back the size of their errors", async () => {
  const priorities = new Priorities(7, 2, {});
  const result = await runOnce(
    (state) => {
      // Two critics, on a demonstration and two rows from replay.
      const errors = tf.tensor([1, -2, 3, 1, 4, -5], [2, 3, 1]);
      state.write(
        { name: "loss", shape: [] },
        meanLoss({ weigh: (all) => priorities.weigh(state, all) }, tf.square(errors), errors),
      );
    },
    { "input.weights": [0.5, 0.25] },
  );
  expectClose(result.loss, [(1 + 1 + 0.5 * (4 + 16) + 0.25 * (9 + 25)) / 6], 1e-5);
  expect(result["input.errors"]).toEqual([3, 4]);
});

it.each([3, 5, 12])("recent rows are drawn more often, after %s have gone into a ring of 5", async (added) => {
  const [draws, recency] = [40_000, 2];
  const replay = new Replay({ observation: 1, action: 1 }, 5);
  const step = (state) => state.write({ name: "drawn", shape: [draws, 5] }, replay.sampleRecent(state, draws, recency));
  const session = await plainEngine(trace({ step }), 0);
  onTestFinished(() => session.close());
  for (let age = added - 1; age >= 0; age--) replay.add(session, new Float32Array(5).fill(age + 1));
  await session.run(["step"], 0);
  const drawn = await session.read("drawn");
  const weights = Array.from({ length: Math.min(added, 5) }, (_, age) =>
    Math.exp((-recency * age) / Math.min(added, 5)),
  );
  const counts = weights.map((_, age) => drawn.filter((value) => value === age + 1).length / 5);
  expect(counts.reduce((sum, count) => sum + count)).toBe(draws);
  const total = weights.reduce((sum, weight) => sum + weight);
  for (const [age, weight] of weights.entries())
    expect(Math.abs(counts[age] / draws - weight / total)).toBeLessThan(0.01);
});

it.each([
  ["a terminal penalty is dropped", -100, Outcome.terminated, 1],
  ["a terminal prize is kept", 100, Outcome.terminated, 51],
  ["a penalty at a time limit is kept", -100, Outcome.truncated, -49],
])("%s", (_, last, outcome, expected) => {
  const rewards = [];
  const options = { copies: 1, steps: 2, discount: 0.5, dropTerminalPenalty: true };
  const windows = new NStepWindows({ observation: 1, action: 1 }, options, (row) => rewards.push(row[2]));
  windows.add([0], [0], { observations: [0], rewards: [1], outcomes: [Outcome.running] });
  windows.add([0], [0], { observations: [0], rewards: [last], outcomes: [outcome] });
  expect(rewards[0]).toBe(expected);
});

it.each([
  ["by the deviation of the discounted returns", [2, 7, -4], 1 / Math.sqrt(24)],
  ["further if a return would pass 4", [10, 5, 10], 4 / 10],
  ["not at all while every reward is 0", [0, 0, 0], 1],
])("rewards are normalised %s", (_, rewards, expected) => {
  const scale = new ReturnScale(1, 0.5);
  let factor;
  const session = { write: (_name, values) => ([factor] = values) };
  for (const [step, reward] of rewards.entries())
    scale.add(session, {
      rewards: [reward],
      outcomes: [[Outcome.truncated, Outcome.terminated, Outcome.running][step]],
    });
  expect(factor).toBeCloseTo(expected, 5);
});

/** Each step is an episode, whose reward is `pay(observation, action)`. */
function bandit(action, pay, copies = 1) {
  const move = ([seen], [taken]) => ({ observation: [0], reward: pay(seen, taken), terminated: true });
  return toyEnvironment({
    copies,
    observation: boxSpace(1),
    action,
    timeLimit: 1,
    start: (random) => [random.uniform(-1, 1)],
    move,
  });
}

it("the reward scale multiplies what the critics learn", async () => {
  const training = await advanceTo(
    await startTraining(
      bandit(boxSpace(1), () => 3),
      { rewardScale: 5 },
    ),
    12,
  );
  expect((await training.learner.metrics())["value/target"]).toBeCloseTo(15, 4);
});

it("demonstrations count in the scale of rewards", async () => {
  const { learner } = await startTraining(
    pointEnvironment(),
    { normalizeRewards: true, discount: 0.5 },
    { demonstrated: 5 },
  );
  const rewards = Float32Array.of(20, 10);
  learner.demonstrate({ observations: new Float32Array(6), actions: new Float32Array(2), rewards, terminated: true });
  expectClose(await learner.session.read("returns.factor"), [4 / 20], 1e-6);
});

it("a fixed temperature of 0 can be saved", async () => {
  const training = await advanceTo(
    await startTraining(pointEnvironment(), { temperature: 0, learnTemperature: false }),
    15,
  );
  expect((await savedState(training)).has("actor.0.weight")).toBe(true);
  expect((await training.learner.metrics()).temperature).toBe(0);
});

it("PPO learns from a rollout before it takes another step", async () => {
  const training = await startTraining(pointEnvironment(), { rolloutSteps: 8, epochs: 2 }, { algorithm: "ppo" });
  expect((await advanceTo(training, 7)).learner.updates).toBe(0);
  expect((await advanceTo(training, 8)).learner.updates).toBe(3);
});

it("a simulator that fails amid prioritised updates leaves a state that goes on exactly", async () => {
  const settings = { priorities: {}, updatesPerStep: 20 };
  const failing = await advanceTo(await startTraining(pointEnvironment(), settings), 12);
  failing.environment.step = () => Promise.reject(new Error("lost"));
  await expect(advanceTo(failing, 13)).rejects.toThrow("lost");
  const state = await savedState(failing);
  const resumed = await advanceTo(await restored(await startTraining(pointEnvironment(), settings), state), 15);
  const unbroken = await advanceTo(await startTraining(pointEnvironment(), settings), 15);
  expect(differences(await savedState(unbroken), await savedState(resumed))).toEqual([]);
});

const threeChoices = { ...boxSpace(1, [4], [6]), choices: 3 };
const chooser = (copies) => bandit(threeChoices, (seen, taken) => Number(taken === (seen > 0 ? 6 : 4)), copies);
const quick = { learningRate: 0.01 };

it.each([
  ["sac", { ...quick, temperature: 0.1 }],
  ["sac", { ...quick, temperature: 0.1, discrete: "gumbel" }],
  ["dqn", { ...quick, dueling: true }],
  ["ppo", { ...quick, rolloutSteps: 50, epochs: 3 }],
])("%s with %o learns choices that start at 4, and its policy file makes them", async (algorithm, settings) => {
  const policy = await exportedPolicy(await advanceTo(await startTraining(chooser(), settings, { algorithm }), 600));
  expect([-0.7, 0.7].flatMap((seen) => actionFor(policy, [seen]))).toEqual([4, 6]);
});

const schedule = { steps: 100, shape: "cosine" };
it.each([
  ["sac", pointEnvironment, { priorities: { fullCorrectionAt: 50 }, schedule, targetPeriod: 7, replayCapacity: 50 }],
  [
    "sac",
    pointEnvironment,
    { criticBins: 11, batchNorm: true, normalizeRewards: true, recency: 2, replayCapacity: 40 },
  ],
  ["sac", pointEnvironment, { valueNetwork: true, deterministicActor: true }],
  ["td3", pointEnvironment, {}],
  ["dqn", ({ copies }) => chooser(copies), { priorities: {} }],
  ["ppo", pointEnvironment, { rolloutSteps: 8, epochs: 2, schedule }],
])("a resumed run of %s equals an unbroken one (case %#)", async (algorithm, environment, settings) => {
  const start = () => startTraining(environment({ copies: 3 }), settings, { algorithm });
  const unbroken = await advanceTo(await start(), 45);
  const resumed = await restored(await start(), await savedState(unbroken));
  const [expected, found] = [await advanceTo(unbroken, 99), await advanceTo(resumed, 99)];
  expect(found.learner.updates).toBeGreaterThan(10);
  expect(differences(await savedState(expected), await savedState(found))).toEqual([]);
});

it.each([
  ["td3", chooser, {}, /td3 needs continuous actions/],
  ["dqn", pointEnvironment, {}, /dqn needs discrete actions/],
  ["ppo", pointEnvironment, { demonstrated: 5 }, /cannot take demonstrations/],
])("%s refuses what it cannot learn from", async (algorithm, environment, options, message) => {
  await expect(startTraining(environment(), {}, { algorithm, ...options })).rejects.toThrow(message);
});
