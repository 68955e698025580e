import * as tf from "@tensorflow/tfjs-core";
import { afterEach, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { webGpuEngine } from "../../src/engines/webgpu/engine.js";
import { Gpu } from "../../src/engines/webgpu/gpu.js";
import { trace } from "../../src/graph/trace.js";
import { expectSameAsReference } from "../support/engine-checks.js";
import { engineConformance } from "../support/engine-conformance.js";
import { useLavapipe } from "../support/engine-installs.js";
import { advanceTo, pointEnvironment, startTraining } from "../support/learning.js";

beforeAll(useLavapipe);
vi.setConfig({ testTimeout: 600_000 });
afterEach(() => vi.restoreAllMocks());

const fittedTo = (target) => webGpuEngine({ device: "auto", target });
const largeGpu = fittedTo({ busyGroups: 128 });

engineConformance("the webgpu engine, fitted to a large GPU", () => largeGpu, {
  firstSeed: 5000,
  graphs: Number(process.env.RANDOM_GRAPHS ?? 6),
});

it("matches the reference with the largest tiles", async () => {
  // Both end part way through a tile. The first has two by two blocks to a workgroup, and the second one.
  const product = (name, rows, depth, columns) => (state) => {
    const matrix = (part, shape) => state.read({ name: name + part, shape, initial: (random) => random.normal() });
    const value = tf.abs(tf.matMul(matrix("Left", [rows, depth]), matrix("Right", [depth, columns])));
    state.write({ name, shape: value.shape }, value);
  };
  const steps = { double: product("double", 129, 33, 131), single: product("single", 70, 40, 66) };
  await expectSameAsReference(fittedTo({ busyGroups: 1 }), steps, ["double", "single"]);
});

it("matches the reference when replay spans several buffers, and a dispatch can bind only a few", async () => {
  const table = { name: "table", shape: [500, 7], initial: (random) => random.normal() };
  const sample = (state) =>
    state.write({ name: "rows", shape: [100, 7] }, state.sampleRows(state.read(table), tf.scalar(490), 100));
  await expectSameAsReference(fittedTo({ bankFloats: 1000, mostBanks: 3 }), { sample }, ["sample"], { tolerance: 0 });
});

async function doubling(engine = largeGpu, shape = [4]) {
  const x = { name: "x", shape };
  const session = await engine(trace({ double: (state) => state.write(x, tf.mul(state.read(x), 2)) }), 0);
  onTestFinished(() => session.close());
  return session;
}

it("makes 64 runs in two submits, and reads nothing back", async () => {
  const session = await doubling();
  const { device } = session.gpu;
  const [submit, createBuffer] = [vi.spyOn(device.queue, "submit"), vi.spyOn(device, "createBuffer")];
  session.write("x", Float32Array.of(1, 0, 0, 0));
  await session.run(Array(64).fill("double"), 0);
  await new Promise(setImmediate);
  expect(submit).toHaveBeenCalledTimes(2);
  expect(createBuffer).not.toHaveBeenCalled();
  expect((await session.read("x"))[0]).toBe(2 ** 64);
});

it("sends up only what is new in a step of training, and brings back only the action", async () => {
  const training = await advanceTo(await startTraining(pointEnvironment(), { hidden: [16] }, { engine: largeGpu }), 12);
  const { session } = training.learner;
  const [write, read] = [vi.spyOn(session, "write"), vi.spyOn(session, "read")];
  await advanceTo(training, 13);
  const written = write.mock.calls.map(([name, values]) => [name, values.length]);
  expect(Object.fromEntries(written)).toEqual({ observations: 2, "replay.table": 7, "replay.count": 1 });
  expect(read.mock.calls.flat()).toEqual(["actions", "commands"]);
});

it("does not count a software rasteriser as a GPU", async () => {
  await expect(doubling(webGpuEngine({ device: "gpu" }))).rejects.toThrow(/only a software rasteriser \(.*llvmpipe/);
  expect((await doubling(webGpuEngine({ device: "cpu" }))).description).toMatchObject({ device: "cpu" });
});

it("gives no stale values once the device has refused some work", async () => {
  const session = await doubling();
  await session.read("x");
  session.pipelines.banks[0].destroy();
  await session.run(["double"], 0);
  await expect(session.read("x")).rejects.toThrow(/The GPU \(.*\) failed: .*destroyed/s);
});

it("names the settings to lower when memory runs out", async () => {
  const gpu = await Gpu.open("auto");
  vi.spyOn(Gpu, "open").mockResolvedValue(gpu);
  vi.spyOn(gpu.device, "popErrorScope").mockResolvedValue({ message: "VK_ERROR_OUT_OF_DEVICE_MEMORY" });
  await expect(doubling(largeGpu, [2 ** 20])).rejects.toThrow(/out of memory: this run needs 4 MiB.*replayCapacity/);
});

it("refuses an array that no buffer can hold", async () => {
  await expect(doubling(fittedTo({ bankFloats: 2 ** 18 }), [2 ** 20])).rejects.toThrow(/4 MiB is past .* 1 MiB/);
});
