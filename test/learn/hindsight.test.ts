import { expect, it } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { openEnvironment } from "../../src/index.js";
import { advanceTo, differences, restored, savedState, startTraining } from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

/** It sees where it is and then its goal, which it never reaches: it counts up from a whole number for three steps. */
function counter({ copies = 1, failures = 0 } = {}) {
  const environment = toyEnvironment({
    copies,
    observation: boxSpace(2),
    action: boxSpace(1),
    timeLimit: 3,
    start: (random) => [10 * random.below(100), -5],
    move: ([place, goal]) => ({ observation: [place + 1, goal], reward: -1 }),
  });
  async function judge(achieved, desired) {
    if (failures-- > 0) throw new Error("The simulator died");
    const outcomes = Uint8Array.from(achieved, (place, index) => Number(place === desired[index]));
    return { outcomes, rewards: Float32Array.from(outcomes, (met) => met - 1) };
  }
  return { ...environment, goals: { size: 1, achievedAt: 0, desiredAt: 1, judge } };
}

it("each step is stored again with goals that its own episode reached then or later, judged afresh", async () => {
  const settings = { hindsightGoals: 20, discount: 0.5, randomSteps: 100 };
  const { session } = (await advanceTo(await startTraining(counter({ copies: 2 }), settings), 8)).learner;
  const [count] = await session.read("replay.count");
  const table = await session.read("replay.table");
  const rows = Array.from({ length: count }, (_, row) => [...table.subarray(7 * row, 7 * row + 7)]);
  const relabelled = rows.filter(([, goal]) => goal !== -5);
  expect([rows.length, relabelled.length]).toEqual([8 + 120, 120]);
  const kinds = new Set();
  for (const [place, goal, , reward, discount, next, nextGoal] of relabelled) {
    expect([next, nextGoal, reward, discount]).toEqual([place + 1, goal, ...(next === goal ? [0, 0] : [-1, 0.5])]);
    kinds.add(`${place % 10} to ${goal - place + (place % 10)}`);
  }
  expect(kinds).toEqual(new Set(["0 to 1", "0 to 2", "0 to 3", "1 to 2", "1 to 3", "2 to 3"]));
});

it("a goal task resumes exactly, in mid-episode and after a failure while judging", async () => {
  const start = (options) => startTraining(counter(options), { hindsightGoals: 2, randomSteps: 2 });
  const expected = await savedState(await advanceTo(await start(), 12));
  const failed = await start({ failures: 1 });
  await expect(advanceTo(failed, 12)).rejects.toThrow("died");
  for (const stopped of [failed, await advanceTo(await start(), 5)]) {
    const resumed = await restored(await start(), await savedState(stopped));
    expect(differences(await savedState(await advanceTo(resumed, 12)), expected)).toEqual([]);
  }
});

it("a Gymnasium goal task says where its goals are, and judges pairs by its own rule", async () => {
  const environment = await openEnvironment("goals:Near", {
    copies: 1,
    moduleFolder: packagePath("test/fixtures/mujoco"),
  });
  try {
    expect(environment.goals).toMatchObject({ size: 2, achievedAt: 0, desiredAt: 2 });
    const { rewards, outcomes } = await environment.goals.judge(
      Float32Array.of(0, 0, 1, 1),
      Float32Array.of(3, 4, 1, 1.5),
    );
    expect([...rewards, ...outcomes]).toEqual([-5, -0.5, 0, 1]);
  } finally {
    await environment.close();
  }
});
