import { expect, onTestFinished, test } from "vitest";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { usualProcesses } from "../../adapters/mujoco/pool.js";
import { Outcome } from "../../src/core/environment.js";
import { Hindsight } from "../../src/learn/hindsight.js";
import { NStepWindows } from "../../src/learn/n-step.js";
import { Random } from "../../src/core/random.js";
import { playEpisodes } from "../../src/workflows/evaluate.js";
import { act, open, turntable } from "../mujoco/support.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";
import { execFileSync } from "node:child_process";

const sidecars = () =>
  execFileSync("pgrep", ["-P", String(process.pid), "-f", "run_sidecar"], { encoding: "utf8" }).match(/\d+/g);

/** Kills the process of the copy that last took the action 99, which makes it print its id. */
async function killTalker(walk) {
  const said = () => walk.lines.findLast((line) => /^pid \d+$/.test(line));
  await expect.poll(said, { timeout: 60_000 }).toBeDefined();
  process.kill(Number(said().slice(4)), "SIGKILL");
}

test.each([
  [2, 4096, 1],
  [3, 48, 1],
  [8, 7, 1],
  [8, 10, 2],
  [8, 48, 4],
  [64, 4096, 56],
])("%i cores simulate %i copies in %i processes", (cores, copies, processes) => {
  expect(usualProcesses(copies, cores)).toBe(processes);
});

test("copies in two processes act as one batch, outlive a killed process, and restore in one", async () => {
  const walk = await open("probes:Walk", {}, { copies: 3, processes: 2 });
  await walk.reset([1, 2, 3]);
  await act(walk, 1, 17, 99);
  expect([...(await walk.reset([7, null, null]))]).toEqual([7, 19, 102]);
  await killTalker(walk);
  const step = await act(walk, 1, 1, 1);
  expect(Object.values(step).map((values) => [...values])).toEqual([
    [8, 20, 103],
    [-8, -20, -103],
    [Outcome.running, Outcome.terminated, Outcome.running],
    [0, 1, 1],
  ]);
  expect(walk.lines.join()).toMatch(/SIGKILL.*Moving copies 1 to 2 to a new process/s);
  expect((await walk.render(2)).width).toBe(3);

  const single = await open("probes:Walk", {}, { copies: 3, processes: 1 });
  await single.restore(await walk.save());
  expect([...(await single.reset([null, 5, null]))]).toEqual([8, 5, 103]);
});

test("an episode that cannot be repeated is lost with its process, and no other is", async () => {
  const walk = await open("probes:Walk", { fault: "random" }, { copies: 2, processes: 2 });
  await walk.reset([0, 0]);
  const [, seen] = (await act(walk, 1, 99)).observations;
  await killTalker(walk);
  const step = await act(walk, 1, 1);
  expect([...step.outcomes, step.observations[1], step.rewards[1]]).toEqual([Outcome.running, Outcome.lost, seen, 0]);
  await walk.reset([null, 0]);
  expect([...(await act(walk, 1, 1)).outcomes]).toEqual([Outcome.running, Outcome.running]);
});

test("a step that kills every process that tries it is an error", async () => {
  const walk = await open("probes:Walk", { fault: "exit" }, { copies: 2, processes: 2 });
  await walk.reset([0, 0]);
  await expect(act(walk, 1, 99)).rejects.toThrow("exit status 7");
});

test("a model in two processes, one of them killed, saves the same bytes as in one", async () => {
  async function play(processes) {
    const physics = await openPhysics(turntable, { copies: 3, processes });
    onTestFinished(() => physics.close());
    const changes = [{ element: "joint", name: "turn", field: "damping", set: [0.5] }];
    await physics.reset([{ changes }, null, { positions: [1], changes }]);
    const controls = Float64Array.of(1, 2, -1);
    const mocapPositions = Float64Array.from({ length: 9 }, (_, index) => index);
    await physics.step({ controls, substeps: 5, jointForces: Float64Array.of(0.1, 0.2, 0.3), mocapPositions });
    await physics.change(1, changes);
    if (processes > 1) for (const pid of sidecars()) process.kill(Number(pid), "SIGKILL");
    await physics.step({ controls, substeps: 5 });
    await physics.reset([null, { velocities: [2] }, null]);
    const saved = Buffer.from(await physics.save());
    await physics.close();
    return saved;
  }
  expect(await play(2)).toEqual(await play(1));
});

test("a lost step puts nothing false in replay, and the steps before it are kept", async () => {
  const sizes = { observation: 1, action: 1 };
  const rows = [];
  const keep = (row) => rows.push([...row]);
  const windows = new NStepWindows(sizes, { copies: 1, steps: 3, discount: 0.5 }, keep);
  const judge = async () => ({ rewards: Float32Array.of(7, 7, 7), outcomes: new Uint8Array(3) });
  const goals = { size: 0, achievedAt: 0, desiredAt: 0, judge };
  const hindsight = new Hindsight(sizes, goals, { copies: 1, goalsPerStep: 1, discount: 0.5 });
  for (const [from, reward, to, outcome] of [
    [1, 10, 2, Outcome.running],
    [2, 20, 3, Outcome.running],
    [3, 0, 3, Outcome.lost],
  ]) {
    const step = { observations: [to], rewards: [reward], outcomes: [outcome] };
    step.observations = Float32Array.from(step.observations);
    for (const store of [windows, hindsight]) store.add(Float32Array.of(from), Float32Array.of(-from), step);
  }
  await hindsight.relabel(new Random(0), keep);
  expect(rows).toEqual([
    [1, -1, 20, 0.25, 3],
    [2, -2, 20, 0.5, 3],
    [1, -1, 7, 0.5, 2],
    [2, -2, 7, 0.5, 3],
  ]);
});

test("an evaluation plays a lost episode again", async () => {
  const move = (observation) => ({ observation, reward: observation[0] });
  const parts = { observation: boxSpace(1), action: boxSpace(1), timeLimit: 2, start: ({ seed }) => [seed], move };
  const toy = toyEnvironment(parts);
  let steps = 0;
  const step = async (actions) => ({
    ...(await toy.step(actions)),
    ...(++steps === 3 && { outcomes: [Outcome.lost] }),
  });
  const { returns } = await playEpisodes({ act() {} }, { ...toy, step }, { episodes: 3, seed: 5 });
  expect(returns).toEqual([10, 12, 14]);
});
