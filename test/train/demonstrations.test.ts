import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { resume, train } from "../../src/index.js";
import { reins, scratchFolder } from "../support/cli.js";

const experiment = packagePath("configs/experiments/so101-push.yaml");

function recorded(count) {
  const demos = join(scratchFolder(), "my demos");
  execFileSync(process.execPath, [packagePath("scripts/push-demonstrations.mjs"), demos, `${count}`], {
    stdio: "pipe",
  });
  return demos;
}

it("behaviour cloning alone learns to push the cube", async () => {
  const settings = ["--set", "sac.cloningUpdates=1000", "--set", "evaluation.episodes=16", "--json"];
  const flags = ["--demos", recorded(20), "--steps", "0", "--out", join(scratchFolder(), "run"), ...settings];
  const { status, json } = await reins(["train", experiment, ...flags]);
  expect([status, json.steps]).toEqual([0, 0]);
  expect(json.evaluation.successRate).toBeGreaterThan(0.5);
});

it("a run with demonstrations resumes exactly, even once the recording is gone", async () => {
  const [folder, demos] = [scratchFolder(), recorded(2)];
  const set = ["sac.hidden=[16]", "sac.randomSteps=10", "sac.cloningUpdates=5", "copies=2", "evaluation.episodes=0"];
  const options = { demos, demoRewards: "marks", set };
  const unbroken = await train(experiment, { ...options, steps: 60, out: join(folder, "unbroken") });
  const stopped = await train(experiment, { ...options, steps: 30, out: join(folder, "stopped") });
  rmSync(demos, { recursive: true });
  const resumed = await resume(stopped.folder, { steps: 60 });
  expect(readFileSync(resumed.policy).equals(readFileSync(unbroken.policy))).toBe(true);
});

it.each([
  ["Pendulum-v1", { demos: "recording" }, /not an experiment with a robot/],
  [experiment, { set: ["sac.cloningUpdates=5"] }, /cloningUpdates needs a recording/],
  [experiment, { steps: 0 }, /would learn nothing/],
  [experiment, { demos: "no-such-recording" }, /no-such-recording/],
])("a mistake with demonstrations is refused before anything starts: %#", async (name, options, message) => {
  await expect(train(name, options)).rejects.toMatchObject({ exitStatus: 2, message: expect.stringMatching(message) });
});
