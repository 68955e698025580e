import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parquetWriteFile } from "hyparquet-writer";
import { expect, test } from "vitest";
import { readRecording } from "../../src/store/recording/folder.js";
import { exportRecording } from "../../src/workflows/export-dataset.js";
import { importDataset } from "../../src/workflows/import-dataset.js";
import { reins, scratchFolder } from "../support/cli.js";
import { armJoints, writeRecording } from "../support/recordings.mjs";

const near = (values, digits = 5) => Array.from(values, (value) => expect.closeTo(value, digits));
const list = (name) => [
  { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
  { name: "list", repetition_type: "REPEATED", num_children: 1 },
  { name: "element", repetition_type: "OPTIONAL", type: "FLOAT" },
];

/** A v2.1 dataset of two episodes, each with two frames of `state`. The action is half of it. */
function datasetOf(names, state, { actionNames = names, ...info } = {}) {
  const root = join(scratchFolder(), "theirs");
  for (const folder of ["meta", "data/chunk-000"]) mkdirSync(join(root, folder), { recursive: true });
  const vector = { dtype: "float32", shape: [state.length] };
  const features = { "observation.state": { ...vector, names }, action: { ...vector, names: actionNames } };
  const basics = { codebase_version: "v2.1", robot_type: "so100", fps: 10, total_frames: 4, features };
  writeFileSync(join(root, "meta/info.json"), JSON.stringify({ ...basics, ...info }));
  writeFileSync(
    join(root, "meta/tasks.jsonl"),
    '{"task_index": 0, "task": "Lift"}\r\n{"task_index": 1, "task": "Drop"}\r\n',
  );
  for (const episode of [0n, 1n]) {
    const columns = {
      "observation.state": state,
      action: state.map((value) => value / 2),
      episode_index: episode,
      task_index: 1n - episode,
    };
    parquetWriteFile({
      filename: join(root, `data/chunk-000/episode_00000${episode}.parquet`),
      columnData: Object.entries(columns).map(([name, value]) => ({ name, data: [value, value] })),
      schema: [
        { name: "root", num_children: 4 },
        ...list("observation.state"),
        ...list("action"),
        ...["episode_index", "task_index"].map((name) => ({ name, type: "INT64", repetition_type: "REQUIRED" })),
      ],
    });
  }
  return root;
}

async function imported(root, options = {}) {
  const out = join(scratchFolder(), "recording");
  const lines = [];
  await importDataset(root, { out, report: (line) => lines.push(line), ...options });
  const episodes = readRecording(out);
  return { episodes, header: episodes[0].header, tick: episodes[0].load().ticks[1], said: lines.join("\n") };
}

const armNames = armJoints.map((joint) => `${joint}.pos`);

test("an SO dataset in degrees becomes radians, with its gripper from 0 to 100", async () => {
  const { episodes, tick, header, said } = await imported(datasetOf(armNames, [90, -45, 0, 0, 0, 100]), {
    units: "Degrees",
  });
  expect(header.robot.joints.map(({ name }) => name)).toEqual(armJoints);
  expect(episodes.map((episode) => [episode.header.task, episode.outcome])).toEqual([
    ["Drop", "unmarked"],
    ["Lift", "unmarked"],
  ]);
  expect(tick.seconds).toBe(0.1);
  expect([...tick.position]).toEqual(near([Math.PI / 2, -Math.PI / 4, 0, 0, 0, (100 * Math.PI) / 180]));
  expect([...tick.applied]).toEqual(near([Math.PI / 4, -Math.PI / 8, 0, 0, 0, Math.PI / 4]));
  expect(said).toBe("");
});

test("+100 is the end of the calibrated travel, and is flagged where that is past the model's", async () => {
  const root = datasetOf({ motors: armJoints.map((joint) => `main_${joint}`) }, [100, 0, 0, 0, 0, 0]);
  const calibration = join(scratchFolder(), "arm.json");
  writeFileSync(
    calibration,
    JSON.stringify(Object.fromEntries(armJoints.map((joint) => [joint, { id: 1, range_min: 765, range_max: 3465 }]))),
  );
  const calibrated = await imported(root, { units: "percent", calibration });
  expect(calibrated.tick.position[0]).toBeCloseTo((118.68 * Math.PI) / 180, 3);
  expect(calibrated.said).toMatch(/"shoulder_pan" spans 2.07 to 2.07 rad, past its travel of -1.92 to 1.92/);
  const nominal = await imported(root, { units: "-100..100" });
  expect(nominal.tick.position[0]).toBeCloseTo((110 * Math.PI) / 180, 4);
  expect(nominal.said).toMatch(/nominal travel.*--calibration/);
});

test("units are asked for, never guessed", async () => {
  const root = datasetOf(["slide", "gripper"], [250, 0.5]);
  const out = join(scratchFolder(), "recording");
  const refused = await reins(["import", root, "--out", out]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/does not say which unit.*--units/) });
  expect(existsSync(out)).toBe(false);
  expect((await reins(["import", root, "--out", out, "--units", "rad, slide=mm", "--json"])).json).toMatchObject({
    episodes: 2,
    frames: 4,
  });
  expect(readRecording(out)[0].header.robot.joints.map(({ unit }) => unit)).toEqual(["m", "rad"]);

  const answers = ["deg", "rad"];
  const { tick } = await imported(root, { ask: async () => answers.shift() });
  expect([...tick.position]).toEqual(near([(250 * Math.PI) / 180, 0.5]));
});

test("a robot file names unnamed joints and gives their travel", async () => {
  const joints = ["a", "b"].map((name) => ({ name, position: [-1, 2], velocity: 1, acceleration: 8 }));
  const robot = { name: "two", rate: 10, driver: { type: "mujoco" }, joints };
  const { header, tick } = await imported(datasetOf(null, [0, 100]), { units: "percent", robot });
  expect(header.robot.joints.map(({ name }) => name)).toEqual(["a", "b"]);
  expect([...tick.position]).toEqual(near([0.5, 2]));
});

test("actions are matched to joints by name", async () => {
  const { header, tick } = await imported(datasetOf(["a.pos", "b.pos"], [2, 4], { actionNames: ["b.vel", "a.pos"] }), {
    units: "rad",
  });
  expect(header.robot.joints.map(({ mode }) => mode)).toEqual(["position", "velocity"]);
  expect([...tick.applied]).toEqual([2, 1]);
});

test("an export imports back with no question, with its outcomes and signals", async () => {
  const folder = scratchFolder();
  writeRecording(join(folder, "first"));
  await exportRecording(join(folder, "first"), { out: join(folder, "dataset") });
  const { episodes } = await imported(join(folder, "dataset"));
  const brief = (episode, values) => {
    const ticks = episode
      .load()
      .ticks.map((tick) => [tick.seconds, ...tick.position, ...tick.requested, ...tick.applied, ...tick.signals.goal]);
    return [episode.header.task, episode.outcome, ticks.map((tick) => values(tick))];
  };
  expect(episodes.map((episode) => brief(episode, Array.from))).toEqual(
    readRecording(join(folder, "first")).map((episode) => brief(episode, near)),
  );
});

test("a dataset joins a recording once, and a failed import adds nothing", async () => {
  const out = scratchFolder();
  writeRecording(out, { names: ["a", "b"], episodes: 1 });
  const root = datasetOf(["a", "b"], [1, 2]);
  await importDataset(root, { out, units: "rad" });
  await expect(importDataset(root, { out, units: "rad" })).rejects.toThrow(/already holds theirs/);
  const incomplete = datasetOf(["a", "b"], [1, 2]);
  rmSync(join(incomplete, "data/chunk-000/episode_000001.parquet"));
  await expect(importDataset(incomplete, { out, units: "rad" })).rejects.toThrow(/counts 4 frames, but .* hold 2/);
  expect(readdirSync(out)).toHaveLength(3);
});

test.each([
  ["an unknown unit", {}, "grad", /"grad" is not a unit/],
  ["a misspelt joint", {}, "rad,elbo=deg", /Did you mean "elbow"/],
  ["a share of an unknown travel", {}, "percent", /"elbow" is in -100..100 of its travel.*--robot/],
  ["a tool-space action", { actionNames: ["dx", "dy"] }, "rad", /only commands to joints.*dx, dy/],
  ["another version", { codebase_version: "v1.6" }, "rad", /info.json: codebase_version/],
  ["a dataset with no state", { features: {} }, "rad", /has no "observation.state"/],
])("%s is refused by name", async (_, info, units, message) => {
  const refusal = imported(datasetOf(["elbow", "wrist"], [1, 2], info), { units });
  await expect(refusal).rejects.toMatchObject({ exitStatus: 2, message: expect.stringMatching(message) });
});

test("a Git LFS pointer in place of data, and a folder that is no dataset, are refused by name", async () => {
  const root = datasetOf(["a", "b"], [1, 2]);
  writeFileSync(join(root, "data/chunk-000/episode_000001.parquet"), "version https://git-lfs.github.com/spec/v1\n");
  await expect(imported(root, { units: "rad" })).rejects.toThrow(/episode_000001.parquet cannot be read as Parquet/);
  await expect(imported(join(root, "meta"))).rejects.toThrow(/neither a LeRobot dataset .* nor a ROS 2 bag/);
});
