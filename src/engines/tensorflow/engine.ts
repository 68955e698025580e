import { ReinsError } from "../../core/errors.js";
import type { Engine } from "../../graph/engine.js";
import { loadBinding } from "./binding.js";
import { findGpu, loadCudaLibraries } from "./cuda.js";
import type { GpuSearch } from "./cuda.js";
import { buildFolder, installedBuild } from "./install.js";
import type { Build } from "./install.js";
import { TensorflowSession } from "./session.js";

export interface TensorflowOptions {
  /** With `auto`, the GPU if there is one that works. With `gpu`, opening fails without one. */
  readonly device: "auto" | "cpu" | "gpu";
  /** Threads for one operation on the CPU. The first session in a process settles this for all. */
  readonly threads?: number | undefined;
}

/** `run` has finished when it returns. A graph's first run compiles it, which takes seconds. */
export function tensorflowEngine({ device, threads }: TensorflowOptions): Engine {
  return async (program, seed) => {
    const build = installedBuild();
    if (!build) throw new ReinsError("The tensorflow engine is not set up. Run: reins setup tensorflow");
    let gpu = device === "cpu" ? undefined : prepareGpu(build);
    const binding = loadBinding(buildFolder(build), threads);
    if (gpu && "name" in gpu && !binding.isUsingGpuDevice()) {
      gpu = { missing: `TensorFlow does not accept the ${gpu.name} (TF_CPP_MIN_LOG_LEVEL=0 shows why)` };
    }
    if (device === "gpu" && gpu && "missing" in gpu) throw new ReinsError(`TensorFlow has no GPU: ${gpu.missing}`);

    const where = !gpu ? "the CPU" : "name" in gpu ? gpu.name : `the CPU, since ${gpu.missing}`;
    const detail = `TensorFlow ${binding.TF_Version} with XLA on ${where}`;
    const description = { engine: "tensorflow", device: gpu && "name" in gpu ? "gpu" : "cpu", detail } as const;
    return new TensorflowSession(binding, description, program, seed);
  };
}

function prepareGpu(build: Build): GpuSearch {
  const gpu = findGpu();
  if (build === "cpu") {
    const wrongBuild = "only the CPU build is set up (for CUDA, run: reins setup tensorflow --build cuda)";
    return { missing: "missing" in gpu ? `${gpu.missing}, and ${wrongBuild}` : wrongBuild };
  }
  const missing = "missing" in gpu ? gpu.missing : loadCudaLibraries(buildFolder(build));
  return missing === undefined ? gpu : { missing };
}
