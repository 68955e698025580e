import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../src/core/package.js";
import { evaluate, resume, train } from "../../src/index.js";
import { Checkpoint } from "../../src/store/checkpoint.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";

const small = ["sac.hidden=[16, 16]", "sac.batchSize=16", "sac.randomSteps=100", "evaluation.episodes=0"];
const setFlags = (...more) => [...small, ...more].flatMap((setting) => ["--set", setting]);
const patiently = { timeout: 100_000, interval: 2 };

function checkpointedSteps(folder) {
  const checkpoint = new Checkpoint(join(folder, "checkpoint.bin"));
  const [steps] = new Float64Array(checkpoint.load("training.counters"));
  checkpoint.close();
  return steps;
}

/** A user's own environment, which misbehaves as `trouble` says on its 150th step, once. */
function troubledExperiment(folder, trouble) {
  const source = `
import os, gymnasium, numpy
class Drift(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))
    count = 0
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-1, 1, 1)
        return self.x, {}
    def step(self, action):
        self.count += 1
        self.x = self.x + 0.1 * action
        reward, marker = -abs(self.x[0]), __file__ + ".seen"
        if self.count == 150 and not os.path.exists(marker):
            open(marker, "w").close()
            ${trouble}
        return self.x, reward, abs(self.x[0]) > 1, False, {}
`;
  writeFileSync(join(folder, "drift.py"), source);
  writeFileSync(join(folder, "drift.yaml"), "env: drift:Drift\npreset: plain\nsteps: 400\n");
  return join(folder, "drift.yaml");
}

it("plain SAC learns Pendulum, fills its run folder, and the policy scores the same from the command and the library", async () => {
  const out = join(scratchFolder(), "my run");
  const settings = [
    "sac.hidden=[64,64]",
    "sac.batchSize=64",
    "sac.learningRate=2e-3",
    "sac.randomSteps=1_000",
    "threads=1",
  ];
  const flags = [
    "--preset",
    "plain",
    "--steps",
    "10_000",
    "--out",
    out,
    "--json",
    ...settings.flatMap((each) => ["--set", each]),
  ];
  const { status, json, stderr } = await reins(["train", "Pendulum-v1", ...flags]);
  expect(status, stderr).toBe(0);
  expect(json).toMatchObject({
    steps: 10_000,
    updates: 9000,
    engine: "cpu",
    device: "cpu",
    policy: join(out, "policy.onnx"),
  });
  expect(stderr).toMatch(/Engine cpu: OpenBLAS [\d.]+ \(\w+\).*, 1 thread/);
  expect(readdirSync(out)).toEqual([
    "best.onnx",
    "checkpoint.bin",
    "config.yaml",
    "policy.onnx",
    "tensorboard",
    "versions.json",
  ]);
  expect(parse(readFileSync(join(out, "config.yaml"), "utf8"))).toMatchObject({
    env: "Pendulum-v1",
    sac: { batchSize: 64, nStep: 1 },
  });
  expect(Object.keys(JSON.parse(readFileSync(join(out, "versions.json"), "utf8")))).toEqual(
    expect.arrayContaining(["reins", "gymnasium"]),
  );

  const scored = (await reins(["eval", json.policy, "--episodes", "20", "--seed", "5", "--json"])).json;
  expect(scored.episodes).toBe(20);
  expect(scored.meanReturn).toBeGreaterThan(-300);
  expect((await evaluate(out, { episodes: 2, seed: 22 })).returns).toEqual(scored.returns.slice(17, 19));
  await expect(evaluate(out, { env: "MountainCarContinuous-v0" })).rejects.toThrow(
    /has 3 observations .* has 2 observations/,
  );

  const before = readFileSync(json.policy);
  const again = await reins(["train", "Pendulum-v1", "--out", out]);
  expect([again.status, again.stderr]).toEqual([2, expect.stringContaining("never overwritten")]);
  expect(readFileSync(json.policy).equals(before)).toBe(true);
});

it("a MuJoCo run on two threads, stopped mid-episode and resumed, gives the unbroken run's bits", async () => {
  const folder = scratchFolder();
  const set = ["sac.hidden=[128,128]", "sac.batchSize=64", "sac.randomSteps=100", "copies=2", "evaluation.episodes=0"];
  const lines = [];
  const common = { set, threads: 2, seed: 4, report: (line) => lines.push(line) };
  const unbroken = await train("Hopper-v5", { ...common, steps: 400, out: join(folder, "unbroken") });
  await train("Hopper-v5", { ...common, steps: 234, out: join(folder, "broken") });
  const resumed = await resume(join(folder, "broken"), { steps: 400 });
  expect(lines).toContainEqual(expect.stringContaining("2 threads"));
  expect([resumed.steps, resumed.updates]).toEqual([400, 150]);
  const checkpointOf = (result) => readFileSync(join(result.folder, "checkpoint.bin"));
  expect(checkpointOf(resumed).equals(checkpointOf(unbroken))).toBe(true);
});

it("Ctrl-C saves a checkpoint, a second trainer is kept out, and SIGKILL during a save loses nothing saved before", async () => {
  const folder = scratchFolder();
  const out = join(folder, "run");
  const flags = ["--steps", "1e7", "--out", out, "--json", ...setFlags("checkpointSeconds=0", "copies=1")];
  const first = startReins(["train", "Pendulum-v1", ...flags], { detached: true });
  await vi.waitFor(() => expect(checkpointedSteps(out)).toBeGreaterThan(110), patiently);
  await expect(resume(out)).rejects.toThrow(`Process ${first.child.pid} is training`);
  // A terminal signals the whole process group.
  process.kill(-Number(first.child.pid), "SIGINT");
  const { status, json } = await first.finished;
  expect([status, json.interrupted, checkpointedSteps(out)]).toEqual([0, true, json.steps]);

  // It is frozen to look, so that the kill is known to land inside a save.
  const second = startReins(["train", "--resume", out]);
  await vi.waitFor(() => expect(checkpointedSteps(out)).toBeGreaterThan(json.steps), patiently);
  await vi.waitFor(async () => {
    second.child.kill("SIGCONT");
    await new Promise((resolve) => setTimeout(resolve, 1));
    second.child.kill("SIGSTOP");
    await new Promise((resolve) => setTimeout(resolve, 5));
    expect(existsSync(join(out, "checkpoint.bin.partial"))).toBe(true);
  }, patiently);
  const saved = checkpointedSteps(out);
  second.child.kill("SIGKILL");
  await second.finished;
  expect(checkpointedSteps(out)).toBeGreaterThanOrEqual(saved);

  const steps = saved + 20;
  const resumed = await resume(out, { steps });
  const unbroken = await train("Pendulum-v1", { steps, set: [...small, "copies=1"], out: join(folder, "unbroken") });
  expect(readFileSync(resumed.policy).equals(readFileSync(unbroken.policy))).toBe(true);
});

it("a simulator that dies gives an error and a checkpoint of that very step, which resumes exactly", async () => {
  const folder = scratchFolder();
  const experiment = troubledExperiment(folder, "os._exit(9)");
  const out = join(folder, "run");
  await expect(train(experiment, { set: small, out })).rejects.toThrow("The checkpoint of step 149 is kept");
  const resumed = await resume(out);
  const unbroken = await train(experiment, { set: small, out: join(folder, "unbroken") });
  expect(readFileSync(resumed.policy).equals(readFileSync(unbroken.policy))).toBe(true);
});

it("a non-finite loss stops the run and keeps the last good checkpoint", async () => {
  const folder = scratchFolder();
  const out = join(folder, "run");
  const flags = ["--out", out, ...setFlags("checkpointSeconds=0")];
  const { status, stderr } = await reins(["train", troubledExperiment(folder, "reward = 1e30"), ...flags]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("Learning diverged")]);
  expect(checkpointedSteps(out)).toBeGreaterThanOrEqual(150);
  expect(stderr).toContain(`The checkpoint of step ${checkpointedSteps(out)} is kept`);
});

it("a checkpoint of format 1 resumes", async () => {
  const out = join(scratchFolder(), "run");
  cpSync(packagePath("test/fixtures/run-v1"), out, { recursive: true });
  const before = readFileSync(join(out, "policy.onnx"));
  await expect(resume(out, { steps: 10 })).rejects.toThrow("this run is at 60");
  expect(await resume(out, { steps: 100 })).toMatchObject({ steps: 100, updates: 20 });
  expect(readFileSync(join(out, "policy.onnx")).equals(before)).toBe(false);
});

it.each([
  [["train"], "Give either"],
  [["train", "Pendulum-v1", "--steps", "many"], "whole number"],
  [["train", "Pendulum-v1", "--set", "sac.batchsize=3"], "batchSize"],
  [["train", "Pendulum-v1", "--preset", "quickest"], "plain"],
  [["train", "missing.yaml"], "missing.yaml"],
  [["train", "Pendulm-v1"], "Pendulum"],
  [["train", "--resume", "nowhere"], "Cannot open the checkpoint"],
  [["eval", "nothing.onnx"], "nothing.onnx"],
])("%j is bad input, and leaves nothing behind", async (args, cause) => {
  const cwd = scratchFolder();
  const { status, stderr } = await reins(args, { cwd });
  expect([status, stderr, readdirSync(cwd)]).toEqual([2, expect.stringContaining(cause), []]);
});
