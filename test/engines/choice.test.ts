// The machine's GPUs and their speeds are made up here. test/full runs the real engines.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { plainUpdate } from "../../scripts/bench/plain-update.mjs";
import { engineOf, gpuCandidates, mayHaveGpu } from "../../src/workflows/engine-candidates.js";
import { timeUpdate } from "../../src/workflows/engine-trial.js";
import { chooseEngine } from "../../src/workflows/engines.js";
import { scratchFolder } from "../support/cli.js";

vi.mock("../../src/workflows/engine-candidates.js", { spy: true });
vi.mock("../../src/workflows/engine-trial.js", { spy: true });

const usual = plainUpdate({ observations: 17, actions: 6, hidden: [256, 256], batch: 256 }).program;
const small = plainUpdate({ observations: 3, actions: 1, hidden: [32, 32], batch: 64 }).program;

beforeEach(() => void vi.resetAllMocks());
afterEach(() => vi.unstubAllEnvs());

/** `machine` gives each engine's milliseconds for an update, or the reason that it fails. */
async function chosen(machine, { program = usual, failsToOpen = "", ...choice } = {}) {
  const gpus = Object.keys(machine).filter((engine) => engine !== "cpu");
  const speedOf = (engine) => {
    if (typeof machine[engine] === "string") throw new Error(machine[engine]);
    return machine[engine];
  };
  mayHaveGpu.mockReturnValue(gpus.length > 0);
  gpuCandidates.mockResolvedValue({ candidates: gpus.map((engine) => ({ engine })), missing: ["other: not set up"] });
  timeUpdate.mockImplementation(async ({ engine }) => speedOf(engine));
  engineOf.mockImplementation(async ({ engine }) => async () => {
    if (engine === failsToOpen) throw new Error("is out of memory");
    speedOf(engine);
    return { description: { engine } };
  });
  const lines = [];
  const session = await (await chooseEngine({ ...choice, report: (line) => lines.push(line) }))(program, 0);
  return { engine: session.description.engine, said: lines.filter((line) => line.startsWith("Chose")).join("\n") };
}

it("auto looks no further on a machine without a GPU", async () => {
  expect(await chosen({ cpu: 3 })).toEqual({ engine: "cpu", said: "Chose the CPU. This machine has no GPU." });
  expect(gpuCandidates).not.toHaveBeenCalled();
  expect(timeUpdate).not.toHaveBeenCalled();
});

it("auto keeps small networks on the CPU, and installs nothing for them", async () => {
  expect((await chosen({ cpu: 3, webgpu: 1 }, { program: small })).said).toMatch(/Chose the CPU.*this small/);
  expect(gpuCandidates).not.toHaveBeenCalled();
});

it.each([
  [
    { cpu: 3, webgpu: 0.5, tensorflow: 1 },
    "webgpu",
    /the GPU.* 0.50 ms on webgpu, 1.00 ms on tensorflow, 3.00 ms on cpu/,
  ],
  [{ cpu: 3, webgpu: 2, tensorflow: 1 }, "tensorflow", /Chose the GPU/],
  [{ cpu: 3, webgpu: 4 }, "cpu", /Chose the CPU.* 3.00 ms on cpu, 4.00 ms on webgpu/],
  [{ cpu: 3, webgpu: "no adapter", tensorflow: 1 }, "tensorflow", /webgpu: no adapter/],
  [{ cpu: 3, webgpu: "only a software rasteriser" }, "cpu", /No GPU works.*webgpu: only a software rasteriser/s],
])("auto takes the fastest engine that works, and says why: %o", async (machine, engine, why) => {
  expect(await chosen(machine)).toEqual({ engine, said: expect.stringMatching(why) });
});

it("auto goes on to the next engine when the fastest no longer opens", async () => {
  const result = await chosen({ cpu: 3, webgpu: 1, tensorflow: 9 }, { failsToOpen: "webgpu" });
  expect(result).toEqual({ engine: "cpu", said: expect.stringContaining("webgpu: is out of memory") });
});

it("--device gpu takes the fastest GPU even if the CPU is faster, and --device cpu never looks for one", async () => {
  const machine = { cpu: 1, webgpu: 5, tensorflow: 4 };
  expect((await chosen(machine, { device: "cpu" })).engine).toBe("cpu");
  expect(mayHaveGpu).not.toHaveBeenCalled();
  expect((await chosen(machine, { device: "gpu" })).engine).toBe("tensorflow");
});

it("--device gpu fails, and names what is missing, if no GPU works", async () => {
  await expect(chosen({ cpu: 1 }, { device: "gpu" })).rejects.toThrow(/no GPU driver.*Vulkan.*libcuda/s);
  await expect(chosen({ cpu: 1, webgpu: "no adapter" }, { device: "gpu" })).rejects.toThrow(
    /other: not set up\nwebgpu: no adapter/,
  );
  await expect(chooseEngine({ engine: "cpu", device: "gpu" })).rejects.toMatchObject({ exitStatus: 2 });
});

it("tensorflow is no candidate until it is set up, and says how to set it up", async () => {
  vi.stubEnv("REINS_CACHE", scratchFolder());
  expect((await gpuCandidates()).candidates).toEqual([{ engine: "webgpu", device: "gpu" }]);
  await expect((await chooseEngine({ engine: "tensorflow" }))(small, 0)).rejects.toThrow("reins setup tensorflow");
});

it("a trial is run once, and then remembered", async () => {
  const cache = scratchFolder();
  vi.stubEnv("REINS_CACHE", cache);
  const cpu = { engine: "cpu", blasLibrary: null, mostThreads: 1 };
  const updateMs = await timeUpdate(cpu, small);
  expect(updateMs).toBeGreaterThan(0);
  expect(await timeUpdate(cpu, small)).toBe(updateMs);
  expect(readdirSync(join(cache, "timings"))).toHaveLength(1);
});

it.each([
  [128, "1 thread"],
  [256, "2 threads"],
])("an update of width and batch %s takes %s if light work leaves a core to the simulator", async (size, expected) => {
  const { program } = plainUpdate({ observations: 17, actions: 6, hidden: [size, size], batch: size });
  const engine = await engineOf({ engine: "cpu", blasLibrary: null, mostThreads: 2, mostThreadsIfLight: 1 });
  const session = await engine(program, 0);
  await session.close();
  expect(session.description.detail).toContain(expected);
});
