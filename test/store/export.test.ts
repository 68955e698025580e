import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asyncBufferFromFile, parquetReadObjects } from "hyparquet";
import { expect, test } from "vitest";
import { exportRecording } from "../../src/workflows/export-dataset.js";
import { reins, scratchFolder } from "../support/cli.js";
import { armJoints, positionAt, tasks, writeRecording } from "../support/recordings.mjs";

const near = (values, digits = 5) => values.map((value) => expect.closeTo(value, digits));
const table = async (path) => parquetReadObjects({ file: await asyncBufferFromFile(path) });

async function exported(recording, options = {}, change = (_paths) => {}) {
  const folder = scratchFolder();
  const out = join(folder, "dataset");
  change(writeRecording(join(folder, "recording"), { names: ["a", "b"], ...recording }));
  const lines = [];
  const result = await exportRecording(join(folder, "recording"), {
    out,
    report: (line) => lines.push(line),
    ...options,
  });
  const json = (name) => JSON.parse(readFileSync(join(out, "meta", name), "utf8"));
  const rows = await table(join(out, "data/chunk-000/file-000.parquet"));
  return { result, out, rows, said: lines.join("\n"), json, features: json("info.json").features };
}

test("the action is the applied command, the request is kept beside it, and jitter changes no value", async () => {
  const edit = (tick, count) => (tick.seconds += count % 2 ? 0.002 : -0.001 * Math.sign(count));
  const { rows, features } = await exported({ episodes: 1, edit });
  const positions = Array.from({ length: 10 }, (_, frame) => positionAt(0, 1, frame / 30));
  expect(features.action.names).toEqual(["a.pos", "b.pos"]);
  expect(rows.map((row) => row["observation.state"][1])).toEqual(positions.map(Math.fround));
  expect(rows.map((row) => row.action[1])).toEqual(positions.map((value) => Math.fround(value + 0.05)));
  expect(rows[0]["complementary_info.requested_action"]).toEqual(near([-0.22, -0.12]));
  expect(rows[0]["observation.environment_state"]).toEqual([0, 0.5]);
});

test("a slow loop is resampled in real time: measurements are interpolated and commands held", async () => {
  const { rows } = await exported({ episodes: 1, ticks: 21, achievedRate: 20 });
  expect(rows).toHaveLength(31);
  for (const [frame, row] of rows.entries()) {
    expect(row.timestamp).toBe(Math.fround(frame / 30));
    expect(row["observation.state"][0]).toBeCloseTo(-0.3 + (0.2 * frame) / 30, 6);
    expect(row.action[0]).toBeCloseTo(-0.25 + 0.01 * Math.floor((2 * frame) / 3), 6);
  }
});

test("a lower rate takes every nth tick, and a position that wraps around is not interpolated", async () => {
  const slower = await exported({ episodes: 1, rate: 1000, ticks: 301 }, { fps: 10 });
  expect(slower.rows.map((row) => row.action[0])).toEqual(near([-0.25, -0.23, -0.21, -0.19]));
  const edit = (tick, count) => (tick.position[0] = count === 0 ? 3.1 : -3.1);
  const wrapped = await exported({ episodes: 1, rate: 10, ticks: 2, edit }, { fps: 20 });
  expect(wrapped.rows.map((row) => row["observation.state"][0])).toEqual(near([3.1, 3.1, -3.1]));
});

test("an SO arm has LeRobot's order, degrees, and a gripper from 0 to 100", async () => {
  const poses = [-0.174533, 1.745329].map((gripper) => [gripper, 0, 0, 0, -Math.PI / 4, Math.PI / 2]);
  const edit = (tick, count) => tick.position.set(poses[count % 2]);
  const { rows, features, json } = await exported({ names: armJoints.toReversed(), edit });
  expect(features["observation.state"].names).toEqual(armJoints.map((joint) => `${joint}.pos`));
  expect(json("info.json").robot_type).toBe("so_follower");
  expect(rows[0]["observation.state"]).toEqual(near([90, -45, 0, 0, 0, 0]));
  expect(rows[1]["observation.state"][5]).toBeCloseTo(100);
});

test("a gripper with a zero of its own spans its limits, from its shut end", async () => {
  const gripper = { position: [-1, 1], gripper: { closes: "high" } };
  const joints = armJoints.map((name) => ({ name, unit: "rad", mode: "position", ...(name === "gripper" && gripper) }));
  const { rows } = await exported({ joints, edit: (tick) => (tick.position[5] = 0.5) });
  expect(rows[0]["observation.state"][5]).toBeCloseTo(25);
});

test("a wheel is commanded by speed, and a feature of one value is a number", async () => {
  const { rows, features } = await exported({ joints: [{ name: "wheel", unit: "rad", mode: "velocity" }] });
  expect([features["observation.state"].names, features.action.names]).toEqual([
    ["wheel.pos", "wheel.vel"],
    ["wheel.vel"],
  ]);
  expect(rows[0].action).toBe(-0.25);
});

test("a cut episode is exported with the rest and marked, and one with no ticks leaves no gap", async () => {
  const { result, rows, out, json, said } = await exported({ episodes: 5 }, {}, (paths) => {
    truncateSync(paths[2], 3000);
    truncateSync(paths[3], statSync(paths[3]).size - 100);
  });
  expect(result).toMatchObject({ episodes: 4, frames: 40, cut: 1, skipped: [expect.stringContaining("000002")] });
  expect(said).toMatch(/000002.mcap is left out/);
  expect(json("reins.json").episodes.map(({ outcome }) => outcome)).toEqual(["success", "failure", "cut", "failure"]);
  const where = (key) => rows.filter((row) => row[key]).map(({ index }) => Number(index));
  expect([where("next.success"), where("next.reward"), where("next.done")]).toEqual([[9], [9], [9, 19, 39]]);
  const listed = await table(join(out, "meta/episodes/chunk-000/file-000.parquet"));
  expect(listed[2]).toMatchObject({
    episode_index: 2n,
    dataset_from_index: 20n,
    dataset_to_index: 30n,
    tasks: ["Wave"],
  });
  expect(await table(join(out, "meta/tasks.parquet"))).toEqual(
    tasks.map((task, at) => ({ task, task_index: BigInt(at) })),
  );
});

test("statistics match their closed forms over many episodes", async () => {
  const edit = (tick, count, episode) => tick.position.fill(100 * episode + count);
  const { json } = await exported({ episodes: 10, ticks: 100, edit });
  const found = Object.entries(json("stats.json")["observation.state"]).map(([name, [value]]) => [name, value]);
  expect(Object.fromEntries(found)).toMatchObject({
    min: 0,
    max: 999,
    count: 1000,
    mean: expect.closeTo(499.5),
    std: expect.closeTo(Math.sqrt((1000 ** 2 - 1) / 12)),
    q01: expect.closeTo(9.99),
    q90: expect.closeTo(899.1),
  });
});

test("nothing unmeasured reaches the dataset, and what stands in is reported", async () => {
  const edit = (tick, count) => {
    if (count < 2) tick.position[1] = NaN;
    if (count === 3) tick.applied.fill(NaN);
    if (count === 4) tick.signals.goal[1] = Infinity;
  };
  const { rows, said } = await exported({ episodes: 1, edit });
  expect(rows).toHaveLength(8);
  expect(rows[1].action).toEqual(rows[2]["observation.state"]);
  expect(rows[2]["observation.environment_state"]).toEqual([0, 0.5]);
  expect(said).toMatch(/1 frames had no command[^]*1 values were not measured/);
});

test("the command exports, never writes over anything, and leaves nothing when it fails", async () => {
  const cwd = scratchFolder();
  const [, second] = writeRecording(join(cwd, "demos"));
  const run = (out) => reins(["export", "demos", "--format", "lerobot", "--out", out, "--json"], { cwd });
  expect((await run("first")).json).toMatchObject({ episodes: 3, frames: 30, fps: 30 });
  expect(readdirSync(join(cwd, "first"))).toEqual(["data", "meta"]);

  mkdirSync(join(cwd, "mine"));
  writeFileSync(join(cwd, "mine/notes.txt"), "");
  expect(await run("mine")).toMatchObject({ status: 2, stderr: expect.stringContaining("not empty") });
  expect(readdirSync(join(cwd, "mine"))).toEqual(["notes.txt"]);

  writeFileSync(second, readFileSync(second).fill(0, 5000, 5100));
  expect(await run("broken")).toMatchObject({ status: 2, stderr: expect.stringContaining("000001.mcap is damaged") });
  expect(existsSync(join(cwd, "broken"))).toBe(false);
});
