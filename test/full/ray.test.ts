import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { follow, reins, scratchFolder } from "../support/cli.js";
import { rayAddress, startCluster } from "../support/ray-cluster.mjs";
import { checkpointArrays, driftExperiment } from "../support/spread.js";

const patiently = { timeout: 100_000, interval: 20 };
let cluster;
let second;

beforeAll(async () => void (cluster = await startCluster({ cpusEach: 1 })));
beforeEach(async () => void (second ??= await cluster.addNode()));
afterAll(() => cluster?.close());

const reinsInside = (...args) =>
  follow(cluster.inside(process.execPath, [packagePath("dist/src/cli/main.js"), ...args]));

/** Waits until both nodes are held in the middle of a step and of their episodes. Returns the dead node's address. */
async function killSecondNode(folder, { output }) {
  const held = () => (existsSync(join(folder, "held")) ? readFileSync(join(folder, "held"), "utf8") : output.stderr);
  await expect.poll(held, patiently).toMatch(/^\d+\n\d+\n$/);
  const { address, kill } = second;
  second = undefined;
  kill();
  writeFileSync(join(folder, "release"), "");
  return address;
}

test("an address with no cluster is refused at once", async () => {
  const { status, stderr } = await reinsInside("train", "Pendulum-v1", "--ray", "127.0.0.2:9").finished;
  expect([status, stderr]).toEqual([2, expect.stringContaining("No Ray cluster answers at 127.0.0.2:9")]);
});

test("a search runs as Ray tasks through the death of a node, and scores as it does on one machine", async () => {
  const folder = scratchFolder();
  const flags = ["--seeds", "1", "--trials", "1", "--vary", "sac.learningRate=1e-4..1e-2", "--episodes", "2", "--json"];
  const sweep = (name) => ["sweep", driftExperiment(folder), ...flags, "--out", join(folder, name)];
  // First, since Optuna cannot be installed from inside the namespace.
  const here = await reins(sweep("here"));
  writeFileSync(join(folder, "hold"), "");
  const running = reinsInside(...sweep("there"), "--ray", rayAddress);
  await killSecondNode(folder, running);
  const there = await running.finished;
  expect(there.status, there.stderr).toBe(0);
  expect(there.stderr).toContain("2 runs to do, 2 at a time");
  expect(there.json.trials).toHaveLength(2);
  expect(there.json.trials).toEqual(here.json.trials);
});

test("training goes on through the death of a node, to the same bits as in one local process", async () => {
  const folder = scratchFolder();
  const experiment = driftExperiment(folder);
  const local = await reins(["train", experiment, "--processes", "1", "--out", join(folder, "local")]);
  expect(local.status, local.stderr).toBe(0);

  writeFileSync(join(folder, "hold"), "");
  const run = reinsInside("train", experiment, "--ray", rayAddress, "--out", join(folder, "cluster"));
  const lost = await killSecondNode(folder, run);

  const { status, stderr } = await run.finished;
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("Simulating 4 copies in 2 processes on the cluster");
  expect(stderr).toContain(`The simulator on the Ray node ${lost} was lost.`);
  expect(checkpointArrays(join(folder, "cluster"))).toEqual(checkpointArrays(join(folder, "local")));
});
