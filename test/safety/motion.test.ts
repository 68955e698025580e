import { expect, test } from "vitest";
import { Motion } from "../../src/safety/motion.js";

const moving = (velocity, acceleration) => Object.assign(new Motion(8, 100), { velocity, acceleration });

test("under a jerk limit, speed goes on rising after braking begins", () => {
  expect(moving(1, 4).peakSpeed).toBeCloseTo(1 + 4 ** 2 / (2 * 100), 12);
  expect(moving(1, -4).peakSpeed).toBe(1);
});

test("a motion that is turning round is not at rest", () => {
  expect([moving(0, 4).atRest, moving(0, 0).atRest]).toEqual([false, true]);
});

test("an approach says whether it had to brake", () => {
  expect([moving(1, 0).approach(5, 1, 0.02), moving(1, 0).approach(0.11, 1, 0.02)]).toEqual([false, true]);
});
