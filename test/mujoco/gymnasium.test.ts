import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { openGymnasium } from "../../adapters/mujoco/index.js";
import { Outcome } from "../../src/core/environment.js";
import { InputError } from "../../src/core/errors.js";
import { environmentContract } from "../support/environment-contract.js";
import { act, fixtures, open } from "./support.js";

environmentContract("HalfCheetah-v5", (copies) =>
  openGymnasium({ kind: "gymnasium", id: "HalfCheetah-v5", options: { max_episode_steps: 40 } }, { copies }),
);

test("Pendulum-v1 follows its documented equations", async () => {
  const pendulum = await open("Pendulum-v1", { g: 4 });
  expect(pendulum.spec).toMatchObject({ periodSeconds: 0.05, action: { low: [-2], high: [2] } });
  const [cos, sin, speed] = await pendulum.reset([3]);
  const { observations, rewards, successes } = await act(pendulum, 1.5);
  expect(rewards[0]).toBeCloseTo(-(Math.atan2(sin, cos) ** 2 + 0.1 * speed ** 2 + 0.001 * 1.5 ** 2), 4);
  expect(observations[2]).toBeCloseTo(speed + (1.5 * 4 * sin + 3 * 1.5) * 0.05, 5);
  expect(successes).toBeNull();
});

test("CartPole-v1 takes its two choices, and nothing else", async () => {
  const cart = await open("CartPole-v1");
  expect(cart.spec.action).toEqual({ names: ["action"], units: [""], low: [0], high: [1], choices: 2 });
  for (const [choice, direction] of [
    [0, -1],
    [1, 1],
  ]) {
    const [, speed] = await cart.reset([3]);
    expect(Math.sign((await act(cart, choice)).observations[1] - speed)).toBe(direction);
  }
  for (const stray of [0.5, 2]) await expect(act(cart, stray)).rejects.toThrow(/whole number from 0 to 1/);
});

test("a repeated action sums its rewards, and stops at the episode's end", async () => {
  const source = { kind: "gymnasium", id: "probes:Walk", options: { max_episode_steps: 4 }, actionRepeat: 3 };
  const walk = await openGymnasium(source, { copies: 1, moduleFolder: fixtures });
  onTestFinished(() => walk.close());
  await walk.reset([0]);
  expect(await act(walk, 1)).toMatchObject({ observations: Float32Array.of(3), rewards: Float32Array.of(-6) });
  expect(await act(walk, 1)).toMatchObject({
    rewards: Float32Array.of(-4),
    outcomes: Uint8Array.of(Outcome.truncated),
  });
});

test("a repeated action's relabelled reward is summed too, unless it ends the episode", async () => {
  const source = { kind: "gymnasium", id: "goals:Near", options: {}, actionRepeat: 3 };
  const near = await openGymnasium(source, { copies: 1, moduleFolder: fixtures });
  onTestFinished(() => near.close());
  const { rewards } = await near.goals.judge(Float32Array.of(3, 4, 0, 0.5), new Float32Array(4));
  expect([...rewards]).toEqual([-15, -0.5]);
});

test('"success", as Gymnasium-Robotics\' mazes name it, counts like "is_success"', async () => {
  const walk = await open("probes:Walk", { success_key: "success" });
  await walk.reset([14]);
  expect([(await act(walk, 1)).successes[0], (await act(walk, 1)).successes[0]]).toEqual([0, 1]);
});

test("a time limit truncates, a true end wins over it, and both give the last observation", async () => {
  const walk = await open("probes:ShortWalk-v0", {}, { copies: 2 });
  await walk.reset([0, 10]);
  await act(walk, 5, 5);
  expect(await act(walk, 5, 5)).toEqual({
    observations: Float32Array.of(10, 20),
    rewards: Float32Array.of(-10, -20),
    outcomes: Uint8Array.of(Outcome.truncated, Outcome.terminated),
    successes: Uint8Array.of(0, 1),
  });
});

test("a Dict observation is flattened, with names and bounds in the same order", async () => {
  const nested = await open("probes:Nested");
  const [values, { names, high }] = [await nested.reset([2]), nested.spec.observation];
  expect(Object.fromEntries(names.map((name, index) => [name, [values[index], high[index]]]))).toEqual({
    "arm.angle[0]": [2, 3],
    "goal[0]": [0.5, 1],
    "goal[1]": [-0.5, 1],
  });
});

test("large arrays of any shape pass both ways unchanged", async () => {
  const wide = await open("probes:Wide");
  await wide.reset([0]);
  const actions = Float32Array.from({ length: 20_000 }, (_, index) => Math.sin(index + 1));
  expect((await wide.step(actions)).observations).toEqual(actions.map((value) => -value));
});

test("a frame comes top row first", async () => {
  const { width, height, rgb } = await (await open("probes:Walk")).render(0);
  expect([width, height, ...rgb.subarray(0, 3), ...rgb.subarray(-3)]).toEqual([3, 2, 255, 0, 0, 0, 0, 255]);
});

test.each([
  ["HalfCheeta-v5", {}, /Did you mean: `HalfCheetah`/],
  ["Pendulum-v1", { gravity: 1 }, /no option "gravity"/],
  ["nowhere:Walk", {}, /no module "nowhere"/],
  ["probes:not_an_environment", {}, /not a subclass of gymnasium.Env/],
  ["venv.__main__:Walk", {}, /not a module name/],
])("%s with %j is refused as bad input", async (id, options, message) => {
  const error = await open(id, options).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

describe("saved state", () => {
  test("format 1 still loads", async () => {
    // Seed 3, then the actions 1, 2 and 4.
    const walk = await open("probes:Walk");
    await walk.restore(readFileSync(`${fixtures}/episodes-1.bin`));
    expect([...(await act(walk, 1)).observations]).toEqual([11]);
    expect(walk.lines.join()).not.toMatch(/deterministic/);
  });

  test("one that is cut, newer or of another environment is refused", async () => {
    const pendulum = await open("Pendulum-v1");
    const saved = readFileSync(`${fixtures}/episodes-1.bin`);
    await expect(pendulum.restore(saved)).rejects.toThrow(/1 × probes:Walk.*1 × Pendulum-v1/);
    await expect(pendulum.restore(saved.subarray(0, -1))).rejects.toThrow(/damaged/);
    await expect(pendulum.restore(Uint8Array.of(8, 2))).rejects.toThrow(/format 2/);
  });

  test("an environment that is not deterministic is named as such, and loses its episode rather than fake a step", async () => {
    const walk = await open("probes:Walk", { fault: "random" });
    await walk.restore(readFileSync(`${fixtures}/episodes-1.bin`));
    expect(walk.lines.join()).toMatch(/probes:Walk is not deterministic/);
    expect([...(await act(walk, 1)).outcomes]).toEqual([Outcome.lost]);
    await walk.reset([1]);
    expect([...(await act(walk, 1)).outcomes]).toEqual([Outcome.running]);
  });
});
