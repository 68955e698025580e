import { expect, it } from "vitest";
import { expectClose } from "../support/close.js";
import * as learning from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

const { actionFor, advanceTo, differences, exportedPolicy, restored, savedState, startTraining } = learning;

/** One step, with no reward whatever is done. */
const barren = () =>
  toyEnvironment({
    observation: boxSpace(1),
    action: boxSpace(1, [-2], [2]),
    timeLimit: 1,
    start: (random) => [random.uniform(-1, 1)],
    move: (observation) => ({ observation, reward: 0, terminated: true }),
  });

/** The teacher's action, in -1..1, is minus half of what it sees. */
function teach(learner, reward = 0) {
  for (let seen = -1; seen <= 1; seen += 0.125) {
    const [observations, actions, rewards] = [[seen, seen], [-seen / 2], [reward]].map((row) => Float32Array.from(row));
    learner.demonstrate({ observations, actions, rewards, terminated: true });
  }
}

it.each([true, false])("a demonstration becomes n-step rows (terminated: %s)", async (terminated) => {
  const training = await startTraining(barren(), { nStep: 2, discount: 0.5 }, { demonstrated: 3 });
  const [observations, actions, rewards] = [
    [10, 11, 12, 13],
    [0.25, 0.5, 0.75],
    [1, 2, 4],
  ].map((row) => Float32Array.from(row));
  training.learner.demonstrate({ observations, actions, rewards, terminated });
  const expected = [
    [10, 0.25, 2, 0.25, 12],
    [11, 0.5, 4, terminated ? 0 : 0.25, 13],
    [12, 0.75, 4, terminated ? 0 : 0.5, 13],
  ];
  expect([...(await training.learner.session.read("demonstrations.table"))]).toEqual(expected.flat());
});

it("half of each batch is demonstrated, once there is a demonstration", async () => {
  const training = await advanceTo(await startTraining(barren(), {}, { demonstrated: 20 }), 20);
  expect((await training.learner.metrics())["value/target"]).toBe(0);
  teach(training.learner, 8);
  await advanceTo(training, 21);
  expect((await training.learner.metrics())["value/target"]).toBe(4);
});

it("cloning alone gives the teacher's actions, and training then starts from them", async () => {
  const settings = { cloningUpdates: 1000, learningRate: 3e-3, normalizeObservations: true };
  const training = await startTraining(barren(), settings, { demonstrated: 20 });
  teach(training.learner);
  await training.learner.clone();
  const policy = await exportedPolicy(training);
  expectClose(
    [-0.7, 0.3].flatMap((seen) => actionFor(policy, [seen])),
    [0.7, -0.3],
    0.05,
  );
  expect(training.learner.actsAtRandom(0)).toBe(false);
});

it("a cloning weight holds the policy to the demonstrated rows alone", async () => {
  const settings = { cloningWeight: 50, learningRate: 3e-3, temperature: 0.01 };
  const training = await startTraining(barren(), settings, { demonstrated: 20 });
  teach(training.learner);
  const policy = await exportedPolicy(await advanceTo(training, 800));
  expectClose(
    [-0.7, 0.3].flatMap((seen) => actionFor(policy, [seen])),
    [0.7, -0.3],
    0.05,
  );
});

it.each([
  [true, 1e-3, Infinity],
  [false, 0, 1e-9],
])("entropyInTarget: %s", async (entropyInTarget, least, most) => {
  const endless = toyEnvironment({
    ...barren().spec,
    timeLimit: 5,
    start: () => [0],
    move: () => ({ observation: [0], reward: 0 }),
  });
  const targetAt = async (temperature) => {
    const training = await startTraining(endless, { entropyInTarget, temperature, learnTemperature: false });
    return (await (await advanceTo(training, 11)).learner.metrics())["value/target"];
  };
  const gap = Math.abs((await targetAt(1)) - (await targetAt(2)));
  expect(gap).toBeGreaterThanOrEqual(least);
  expect(gap).toBeLessThan(most);
});

it("a checkpoint holds the demonstrations", async () => {
  const unbroken = await startTraining(barren(), {}, { demonstrated: 20 });
  teach(unbroken.learner, 1);
  const stop = await savedState(await advanceTo(unbroken, 15));
  const resumed = await restored(await startTraining(barren(), {}, { demonstrated: 20 }), stop);
  const [expected, found] = [
    await savedState(await advanceTo(unbroken, 30)),
    await savedState(await advanceTo(resumed, 30)),
  ];
  expect(differences(found, expected)).toEqual([]);
});

it("a learner adopts another run's policy, whatever its number of copies, and none of its experience", async () => {
  const settings = { normalizeObservations: true, noiseCorrelation: 0.5 };
  const first = await advanceTo(await startTraining(learning.pointEnvironment({ copies: 3 }), settings), 60);
  const state = await savedState(first);
  const second = await startTraining(learning.pointEnvironment(), settings, { seed: 1, demonstrated: 5 });
  second.learner.adopt((name) => Uint8Array.from(state.get(name)).buffer);
  expect(actionFor(await exportedPolicy(second), [0.3, 50])).toEqual(actionFor(await exportedPolicy(first), [0.3, 50]));
  expect([...(await second.learner.session.read("replay.count"))]).toEqual([0]);
});
