import { availableParallelism } from "node:os";
import { installBlas } from "../../adapters/mujoco/index.js";
import { InputError, messageOf } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import { cpuEngine } from "../engines/cpu/engine.js";
import type { Engine } from "../graph/engine.js";

export interface EngineChoice {
  readonly device?: "auto" | "cpu" | "gpu";
  readonly engine?: "cpu" | "tensorflow" | "webgpu";
  readonly threads?: number;
  readonly python?: string;
  readonly report?: Reporter;
}

/** Beyond this, a batch of the usual size leaves each thread too few rows for an efficient matrix product. */
const usualMostThreads = 8;

export async function chooseEngine({ device, engine, threads, python, report }: EngineChoice): Promise<Engine> {
  if (device === "gpu" || (engine ?? "cpu") !== "cpu") {
    throw new InputError("This Reins has no GPU engine. Train with --device cpu.");
  }
  const blasLibrary = await installBlas({ python, report }).catch((error: unknown) => {
    report?.(`Training without a BLAS, several times slower, since none could be installed: ${messageOf(error)}`);
    return null;
  });
  return cpuEngine({ blasLibrary, mostThreads: threads ?? Math.min(usualMostThreads, availableParallelism()) });
}
