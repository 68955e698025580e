import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as tf from "@tensorflow/tfjs-core";
import { afterEach, beforeAll, expect, it, vi } from "vitest";
import { tensorflowEngine } from "../../src/engines/tensorflow/engine.js";
import { webGpuEngine } from "../../src/engines/webgpu/engine.js";
import { Gpu } from "../../src/engines/webgpu/gpu.js";
import { trace } from "../../src/graph/trace.js";
import { RunFolder } from "../../src/store/run-folder.js";
import { timeUpdate } from "../../src/workflows/engine-trial.js";
import { train } from "../../src/workflows/train.js";
import { reins, scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { setUpTensorflow, useLavapipe } from "../support/engine-installs.js";
import { advanceTo, plainEngine, pointEnvironment, restored, savedState, startTraining } from "../support/learning.js";

beforeAll(() => Promise.all([useLavapipe(), setUpTensorflow()]));
afterEach(() => vi.restoreAllMocks().unstubAllEnvs());

const engines = {
  cpu: plainEngine,
  tensorflow: tensorflowEngine({ device: "cpu" }),
  webgpu: webGpuEngine({ device: "auto" }),
};

function floats(bytes) {
  return new Float32Array(Uint8Array.from(bytes).buffer);
}

it("a checkpoint from any engine goes on, on any other, as the unbroken run does", async () => {
  // The replay has wrapped round by the time that it is saved.
  const settings = { hidden: [16], nStep: 2, normalizeObservations: true, replayCapacity: 24 };
  const start = (engine) => startTraining(pointEnvironment({ copies: 2 }), settings, { engine });
  const unbroken = await savedState(await advanceTo(await start(plainEngine), 50));
  const [trainings, checkpoints] = [new Map(), new Map()];
  for (const [name, engine] of Object.entries(engines)) {
    trainings.set(name, await advanceTo(await start(engine), 30));
    checkpoints.set(name, await savedState(trainings.get(name)));
  }
  const compared = [...unbroken.keys()].filter((name) => /^(actor|critics|adam|target|replay\.from)/.test(name));
  expect(compared.length).toBeGreaterThan(20);
  for (const [from, checkpoint] of checkpoints) {
    for (const [to, training] of trainings) {
      const state = await savedState(await advanceTo(await restored(training, checkpoint), 50));
      for (const name of compared) {
        expectClose(floats(state.get(name)), floats(unbroken.get(name)), 1e-4, `from ${from} to ${to}: ${name}`);
      }
    }
  }
}, 600_000);

it("a lost device ends a run with a clear error, and its last checkpoint resumes on another engine", async () => {
  const opened = vi.spyOn(Gpu, "open");
  const out = join(scratchFolder(), "run");
  const small = ["sac.hidden=[16]", "sac.batchSize=16", "sac.randomSteps=10", "sac.replayCapacity=100"];
  const set = [...small, "evaluation.episodes=0", "checkpointSeconds=0"];
  let kept;
  const onProgress = ({ steps }) => {
    if (steps !== 15) return;
    kept = readFileSync(new RunFolder(out).file("checkpoint"));
    opened.mock.settledResults[0].value.device.destroy();
  };
  await expect(
    train("Pendulum-v1", { engine: "webgpu", preset: "plain", steps: 30, out, set, onProgress }),
  ).rejects.toThrow(/The GPU \(.*\) was lost.*checkpoint of step 14 is kept/s);
  expect(readFileSync(new RunFolder(out).file("checkpoint")).equals(kept)).toBe(true);
  const { json, stderr } = await reins(["train", "--resume", out, "--engine", "tensorflow", "--json"]);
  expect(json, stderr).toMatchObject({ engine: "tensorflow", device: "cpu", steps: 30, updates: 20 });
}, 600_000);

it("a trial times a real engine, and refuses a software rasteriser as a GPU", async () => {
  vi.stubEnv("REINS_CACHE", scratchFolder());
  const x = { name: "x", shape: [8, 8] };
  const program = trace({ square: (state) => state.write(x, tf.matMul(state.read(x), state.read(x))) });
  expect(await timeUpdate({ engine: "webgpu", device: "auto" }, program)).toBeGreaterThan(0);
  await expect(timeUpdate({ engine: "webgpu", device: "gpu" }, program)).rejects.toThrow(/software rasteriser/);
  vi.stubEnv("VK_DRIVER_FILES", "none.json").stubEnv("VK_ICD_FILENAMES", "none.json");
  await expect(timeUpdate({ engine: "webgpu", device: "gpu" }, program)).rejects.toThrow(/no adapter.*Vulkan driver/);
});
