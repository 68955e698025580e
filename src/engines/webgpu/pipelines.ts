import type { Compiled } from "./compile.js";
import { usage } from "./gpu.js";
import type { Gpu } from "./gpu.js";
import { describeFloats, floatBytes } from "./memory.js";
import type { Memory } from "./memory.js";
import type { Dispatch } from "./wgsl/shader.js";

/** Enough to hide the cost of a submit, and few enough that the GPU starts while the next is encoded. */
export const mostRunsPerSubmit = 32;

/** Each run's `Run` struct starts on a boundary that suits any device. */
const runWords = 64;
const computeStage = 0x4;

interface Binding {
  readonly layout: GPUPipelineLayout;
  readonly group: GPUBindGroup;
}

interface Command {
  readonly pipeline: GPUComputePipeline;
  readonly group: GPUBindGroup;
  readonly grid: Dispatch["grid"];
}

export interface Run {
  readonly graph: string;
  readonly key: number;
}

export async function createBanks(gpu: Gpu, { bankSizes }: Memory): Promise<GPUBuffer[]> {
  const { device } = gpu;
  device.pushErrorScope("out-of-memory");
  const banks = bankSizes.map((floats) =>
    device.createBuffer({ size: floats * floatBytes, usage: usage.storage | usage.copyFrom | usage.copyTo }),
  );
  if (await gpu.settled(device.popErrorScope())) {
    const needed = describeFloats(bankSizes.reduce((sum, floats) => sum + floats));
    throw gpu.fail(
      `is out of memory: this run needs ${needed}. Lower sac.replayCapacity or sac.batchSize, or use --device cpu.`,
    );
  }
  return banks;
}

/** A program's shaders, compiled for a device and bound to its banks. */
export class Pipelines {
  readonly #graphs = new Map<string, Command[]>();
  readonly #bindings = new Map<string, Binding>();
  readonly #runWords = new Int32Array(mostRunsPerSubmit * runWords);
  readonly #runBuffer: GPUBuffer;
  readonly #runLayout: GPUBindGroupLayout;
  readonly #runGroup: GPUBindGroup;

  static async create(gpu: Gpu, banks: readonly GPUBuffer[], graphs: Compiled["graphs"]): Promise<Pipelines> {
    const pipelines = new Pipelines(gpu.device, banks);
    const compiling = [...graphs].map(async ([name, dispatches]) => {
      pipelines.#graphs.set(name, await Promise.all(dispatches.map((dispatch) => pipelines.#command(dispatch))));
    });
    await gpu.settled(Promise.all(compiling));
    return pipelines;
  }

  private constructor(
    readonly device: GPUDevice,
    readonly banks: readonly GPUBuffer[],
  ) {
    this.#runBuffer = device.createBuffer({ size: this.#runWords.byteLength, usage: usage.uniform | usage.copyTo });
    this.#runLayout = device.createBindGroupLayout({
      entries: [{ binding: 0, visibility: computeStage, buffer: { type: "uniform", hasDynamicOffset: true } }],
    });
    this.#runGroup = device.createBindGroup({
      layout: this.#runLayout,
      entries: [{ binding: 0, resource: { buffer: this.#runBuffer, size: runWords * floatBytes } }],
    });
  }

  /** The encoder must be submitted before the next call, which replaces the noise keys. */
  encode(encoder: GPUCommandEncoder, runs: readonly Run[]): void {
    const pass = encoder.beginComputePass();
    let bound: GPUBindGroup | undefined;
    for (const [index, { graph, key }] of runs.entries()) {
      this.#runWords[index * runWords] = key;
      pass.setBindGroup(0, this.#runGroup, [index * runWords * floatBytes]);
      for (const { pipeline, group, grid } of this.#graphs.get(graph)!) {
        if (group !== bound) pass.setBindGroup(1, (bound = group));
        pass.setPipeline(pipeline);
        pass.dispatchWorkgroups(grid[0], grid[1]);
      }
    }
    pass.end();
    this.device.queue.writeBuffer(this.#runBuffer, 0, this.#runWords, 0, runs.length * runWords);
  }

  async #command({ code, grid, banks }: Dispatch): Promise<Command> {
    const { layout, group } = this.#binding(banks);
    const module = this.device.createShaderModule({ code });
    return { pipeline: await this.device.createComputePipelineAsync({ layout, compute: { module } }), group, grid };
  }

  #binding(banks: readonly number[]): Binding {
    const { device } = this;
    const name = banks.join();
    if (!this.#bindings.has(name)) {
      const layout = device.createBindGroupLayout({
        entries: banks.map((_, binding) => ({ binding, visibility: computeStage, buffer: { type: "storage" } })),
      });
      const entries = banks.map((bank, binding) => ({ binding, resource: { buffer: this.banks[bank] } }));
      this.#bindings.set(name, {
        layout: device.createPipelineLayout({ bindGroupLayouts: [this.#runLayout, layout] }),
        group: device.createBindGroup({ layout, entries }),
      });
    }
    return this.#bindings.get(name)!;
  }
}
