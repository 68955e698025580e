import { once } from "node:events";
import { startWorker } from "../../core/worker.js";
import type { Engine } from "../../graph/engine.js";
import { noiseKey } from "../../graph/noise.js";
import { compile } from "./compile.js";
import type { CompileOptions } from "./compile.js";
import { link } from "./link.js";
import { Team } from "./team.js";
import type { WorkerData } from "./worker.js";

export interface CpuOptions extends Omit<CompileOptions, "blas"> {
  /** The path of `scipy-openblas32`'s shared library. With null, matrix products are WebAssembly too. */
  readonly blasLibrary: string | null;
}

/** The calling thread is one of the engine's threads, so `run` has finished when it returns. */
export function cpuEngine({ blasLibrary, ...options }: CpuOptions): Engine {
  return async (program, seed) => {
    const { compiled: dense, memory } = compile(program, { ...options, blas: blasLibrary !== null });
    const { threads } = dense;
    const blas = blasLibrary === null ? undefined : new (await import("./blas.js")).Blas(blasLibrary, memory.wasm);
    const isSparse = blas?.usesAvx2 && process.platform === "linux";
    const sparse = isSparse ? (await import("./x64/native.js")).withSparseProducts(dense) : undefined;
    const compiled = sparse?.compiled ?? dense;
    const team = new Team(threads);
    const runners = link(compiled, 0, { product: blas?.product, native: blas?.native, barrier: team.barrier });
    const indices = new Map([...program.graphs.keys()].map((name, index) => [name, index]));

    const workers = Array.from({ length: threads - 1 }, (_, index) => {
      const workerData: WorkerData = { compiled, thread: index + 1, team: team.shared, blasLibrary };
      return startWorker(new URL("./worker.js", import.meta.url), workerData);
    });
    const close = async (): Promise<void> => {
      runners.length = 0;
      await Promise.all(workers.map((worker) => worker.terminate()));
      sparse?.release();
    };
    await Promise.all(workers.map((worker) => once(worker, "message"))).catch(async (error: unknown) => {
      await close();
      throw error;
    });

    return {
      description: {
        engine: "cpu",
        device: "cpu",
        detail: `${blas?.name ?? "no BLAS (WebAssembly only)"}${sparse ? " and sparse AVX2 code" : ""}, ${threads} ${threads === 1 ? "thread" : "threads"}`,
      },
      write: (variable, values, offset) => memory.variable(variable).set(values, offset),
      read(variable, offset = 0, length = Infinity) {
        return Promise.resolve(memory.variable(variable).subarray(offset, offset + length));
      },
      run(graphs, tick) {
        for (let position = 0; position < graphs.length; position++) {
          const graph = indices.get(graphs[position])!;
          const key = noiseKey(seed, tick + position);
          if (compiled.graphs[graph].length > 1) team.start(graph, key);
          runners[graph](key);
        }
      },
      close,
    };
  };
}
