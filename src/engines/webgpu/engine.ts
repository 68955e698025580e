import type { Engine } from "../../graph/engine.js";
import { heaviestGraph } from "../work.js";
import { compile } from "./compile.js";
import type { Target } from "./compile.js";
import { Gpu } from "./gpu.js";
import { createBanks, mostRunsPerSubmit, Pipelines } from "./pipelines.js";
import { WebGpuSession } from "./session.js";

export interface WebGpuOptions {
  /** With `auto`, a software rasteriser will do if there is no GPU. With `cpu`, only one of those will. */
  readonly device: "auto" | "cpu" | "gpu";
  /** Fits the code to another device than this one, so that one device can check the code of any. */
  readonly target?: Partial<Target>;
}

/** Drivers reset a GPU that spends a few seconds on one submit. This takes an integrated one a tenth of a second. */
const mostMultiplyAddsPerSubmit = 1e10;

export function webGpuEngine(options: WebGpuOptions): Engine {
  return async (program, seed) => {
    const gpu = await Gpu.open(options.device);
    try {
      const { memory, graphs } = compile(program, { ...gpu.target, ...options.target });
      const pipelines = await Pipelines.create(gpu, await createBanks(gpu, memory), graphs);
      const runsPerSubmit = Math.min(
        mostRunsPerSubmit,
        mostMultiplyAddsPerSubmit / heaviestGraph(program).multiplyAdds,
      );
      return new WebGpuSession(gpu, memory, pipelines, { seed, runsPerSubmit });
    } catch (error) {
      gpu.device.destroy();
      throw error;
    }
  };
}
