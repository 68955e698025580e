// The engines that this machine might run. Finding them loads no graphics driver, which is slow and prints warnings.
import { existsSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { installBlas } from "../../adapters/mujoco/index.js";
import { messageOf } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import type { CpuOptions } from "../engines/cpu/engine.js";
import { installedBuild } from "../engines/tensorflow/install.js";
import type { Engine } from "../graph/engine.js";

export interface EngineChoice {
  /** `auto`, the default, takes a GPU if one works and is faster for these sizes. */
  readonly device?: "auto" | "cpu" | "gpu";
  readonly engine?: "cpu" | "tensorflow" | "webgpu";
  readonly threads?: number;
  readonly python?: string;
  readonly report?: Reporter;
}

/** An engine with its options, as plain data that can be sent to another process. */
export type Candidate =
  | ({ readonly engine: "cpu" } & CpuOptions)
  | { readonly engine: "tensorflow" | "webgpu"; readonly device: "auto" | "cpu" | "gpu"; readonly threads?: number };

/** Beyond this, a batch of the usual size leaves each thread too few rows for an efficient matrix product. */
const usualMostThreads = 8;

/** NVIDIA, WSL, Jetson and Mali. Every other Linux driver has a render node. */
const gpuPaths = ["/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/nvhost-gpu", "/dev/mali0"];

/** False only where there is certainly none. */
export function mayHaveGpu(): boolean {
  if (process.platform !== "linux" || gpuPaths.some((path) => existsSync(path))) return true;
  return existsSync("/dev/dri") && readdirSync("/dev/dri").some((name) => name.startsWith("renderD"));
}

export async function cpuCandidate({ threads, python, report }: EngineChoice): Promise<Candidate> {
  const blasLibrary = await installBlas({ python, report }).catch((error: unknown) => {
    report?.(`Training without a BLAS, several times slower, since none could be installed: ${messageOf(error)}`);
    return null;
  });
  if (threads) return { engine: "cpu", blasLibrary, mostThreads: threads };
  const cores = availableParallelism();
  // Light updates take about as long as the simulator's step. On a core that the two share, every thread waits for both.
  const mostThreadsIfLight = Math.min(usualMostThreads, cores - 1);
  return { engine: "cpu", blasLibrary, mostThreads: Math.min(usualMostThreads, cores), mostThreadsIfLight };
}

/** Installs Dawn if need be, but leaves TensorFlow's gigabytes to the user. `missing` says why an engine is left out. */
export async function gpuCandidates(report?: Reporter): Promise<{ candidates: Candidate[]; missing: string[] }> {
  const [candidates, missing]: [Candidate[], string[]] = [[], []];
  const { installDawn } = await import("../engines/webgpu/dawn.js");
  await installDawn(report).then(
    () => candidates.push({ engine: "webgpu", device: "gpu" }),
    (error: unknown) => missing.push(`webgpu: ${messageOf(error)}`),
  );
  if (installedBuild() === "cuda") candidates.push({ engine: "tensorflow", device: "gpu" });
  else missing.push("tensorflow: its CUDA build is not set up (reins setup tensorflow --build cuda).");
  return { candidates, missing };
}

export async function engineOf(candidate: Candidate): Promise<Engine> {
  switch (candidate.engine) {
    case "cpu":
      return (await import("../engines/cpu/engine.js")).cpuEngine(candidate);
    case "tensorflow":
      return (await import("../engines/tensorflow/engine.js")).tensorflowEngine(candidate);
    case "webgpu":
      return (await import("../engines/webgpu/engine.js")).webGpuEngine(candidate);
  }
}
