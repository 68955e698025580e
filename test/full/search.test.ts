import { expect, onTestFinished, test } from "vitest";
import { runsToDo } from "../../src/workflows/sweep/trials.js";

test("a search closes in on the best value, away from those that fail, and resumes from its record alone", async () => {
  const space = { rate: { low: 1e-6, high: 1, log: true, whole: false }, kind: { choices: ["a", "b"] } };
  async function search(record) {
    const queue = runsToDo(record);
    onTestFinished(() => queue.return(undefined).then(() => {}));
    for await (const { trial, seed } of queue) {
      const { rate = 1e-6 } = record.trials[trial].point;
      const ending = rate > 0.1 ? { failure: "diverged" } : { meanReturn: -Math.abs(Math.log10(rate) + 2) };
      record.trials[trial].runs[seed] = ending;
    }
    return record;
  }
  const whole = await search({ space, searched: 40, seeds: [0], trials: [] });
  // Blind draws would put a third of them within a factor of ten of 0.01.
  const near = whole.trials.slice(-20).filter(({ point }) => Math.abs(Math.log10(point.rate) + 2) < 1);
  expect(near.length).toBeGreaterThanOrEqual(13);
  expect(await search({ ...whole, trials: structuredClone(whole.trials.slice(0, 12)) })).toEqual(whole);
});
