import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { Random } from "../../src/core/random.js";

/**
 * What every simulated Environment promises. `open(copies)` must give episodes that last at least 10 steps and at most
 * 2,000, and that begin differently for different seeds.
 */
export function environmentContract(name, open) {
  describe(`${name} keeps the Environment contract`, () => {
    let environment, twin;
    beforeAll(async () => {
      [environment, twin] = await Promise.all([open(2), open(2)]);
    });
    afterAll(() => Promise.all([environment?.close(), twin?.close()]));

    const row = (values, copy) =>
      Array.from(values).slice((copy * values.length) / 2, ((copy + 1) * values.length) / 2);

    /** Gentle random actions for both copies, each from its own stream. */
    function actionsFrom(streams) {
      const { low, high } = environment.spec.action;
      const draw = (random) => low.map((least, i) => least + random.uniform(0.3, 0.7) * (high[i] - least));
      return Float32Array.from(streams.flatMap(draw));
    }

    /** Returns what each copy saw. */
    async function play(subject, steps, actionSeeds = [1, 2]) {
      const streams = actionSeeds.map((seed) => new Random(seed));
      const seen = [[], []];
      for (let count = 0; count < steps; count++) {
        const { observations, rewards, outcomes } = await subject.step(actionsFrom(streams));
        for (const copy of [0, 1]) seen[copy].push([row(observations, copy), rewards[copy], outcomes[copy]]);
      }
      return seen;
    }

    test("it refuses a step before the first reset", async () => {
      await expect(play(twin, 1)).rejects.toThrow(/reset/i);
    });

    test("it describes every dimension, and its source is plain JSON", () => {
      const { copies, observation, action, source } = environment.spec;
      expect(copies).toBe(2);
      for (const { names, units, low, high } of [observation, action]) {
        expect(names.length).toBeGreaterThan(0);
        expect([new Set(names).size, units.length, low.length, high.length]).toEqual(Array(4).fill(names.length));
        expect(low.every((least, index) => least <= high[index])).toBe(true);
      }
      expect(JSON.parse(JSON.stringify(source))).toEqual(source);
    });

    test("a step gives one finite row for each copy", async () => {
      const size = environment.spec.observation.names.length;
      expect(await environment.reset([0, 2 ** 32 - 1])).toHaveLength(2 * size);
      const [[first], [second]] = await play(environment, 1);
      for (const [observation, reward, outcome] of [first, second]) {
        expect([...observation, reward].filter(Number.isFinite)).toHaveLength(size + 1);
        expect(outcome).toBe(Outcome.running);
      }
    });

    test("the seed and the actions decide an episode, whichever copy plays it and whatever came before", async () => {
      const starts = (await environment.reset([7, 8])).slice();
      const [seven, eight] = await play(environment, 5, [1, 2]);
      const swapped = (await environment.reset([8, 7])).slice();
      expect(row(starts, 0)).not.toEqual(row(starts, 1));
      expect([row(swapped, 1), row(swapped, 0)]).toEqual([row(starts, 0), row(starts, 1)]);
      expect(await play(environment, 5, [2, 1])).toEqual([eight, seven]);
    });

    test("resetting one copy leaves the other as it was", async () => {
      await Promise.all([environment.reset([1, 2]), twin.reset([1, 2])]);
      const [[, before]] = await Promise.all([play(environment, 3), play(twin, 3)]);
      expect(row(await environment.reset([3, null]), 1)).toEqual(before.at(-1)[0]);
      expect((await play(environment, 3))[1]).toEqual((await play(twin, 3))[1]);
    });

    test("another instance goes on bit for bit from a save", async () => {
      await environment.reset([4, 5]);
      await play(environment, 3);
      await environment.reset([null, 6]);
      await play(environment, 2);
      const saved = (await environment.save()).slice();
      const unbroken = await play(environment, 4);
      await twin.restore(saved);
      // Saved again at once, as when a resumed run is stopped before its first step.
      await twin.restore((await twin.save()).slice());
      expect(await play(twin, 4)).toEqual(unbroken);
    });

    test("it refuses actions of the wrong size", async () => {
      await environment.reset([1, 2]);
      await expect(environment.step(new Float32Array(2 * environment.spec.action.names.length + 1))).rejects.toThrow(
        /./,
      );
    });

    test("it never resets by itself, and an ended episode stays ended across a save", async () => {
      await environment.reset([1, 2]);
      const streams = [new Random(1), new Random(2)];
      let outcomes = [Outcome.running];
      for (let count = 0; count < 2000 && !outcomes.some(Boolean); count++) {
        ({ outcomes } = await environment.step(actionsFrom(streams)));
      }
      expect(outcomes.some(Boolean)).toBe(true);
      await expect(play(environment, 1)).rejects.toThrow(/reset/i);
      await twin.restore(await environment.save());
      await expect(play(twin, 1)).rejects.toThrow(/reset/i);
    });

    test("it can be closed twice, and takes no calls afterwards", async () => {
      await twin.close();
      await twin.close();
      await expect(twin.reset([1, 2])).rejects.toThrow(/./);
    });
  });
}
