import { messageOf } from "../../core/errors.js";
import type { EngineDescription, Session } from "../../graph/engine.js";
import { noiseKey } from "../../graph/noise.js";
import type { Gpu } from "./gpu.js";
import { within } from "./memory.js";
import type { Memory } from "./memory.js";
import type { Pipelines, Run } from "./pipelines.js";
import { Downloads, Uploads } from "./transfers.js";
import type { Read } from "./transfers.js";

/**
 * Gathers calls into submits of writes, then runs, then reads. One goes out when a call would break that order, or
 * when the caller starts to wait for something. Nothing but a read ever waits for the GPU.
 */
export class WebGpuSession implements Session {
  readonly description: EngineDescription;
  readonly queuesRuns = true;
  readonly #uploads: Uploads;
  readonly #downloads: Downloads;
  #runs: Run[] = [];
  #reads: Read[] = [];

  constructor(
    readonly gpu: Gpu,
    readonly memory: Memory,
    readonly pipelines: Pipelines,
    readonly options: { readonly seed: number; readonly runsPerSubmit: number },
  ) {
    const detail = gpu.isSoftware ? `${gpu.name}, a software rasteriser` : gpu.name;
    this.description = { engine: "webgpu", device: gpu.isSoftware ? "cpu" : "gpu", detail };
    this.#uploads = new Uploads(gpu.device.queue, pipelines.banks);
    this.#downloads = new Downloads(gpu, pipelines.banks);
    for (const constant of memory.constants) this.#uploads.add(memory.pagesOf(constant), constant.values, 0);
  }

  write(variable: string, values: Float32Array, offset = 0): void {
    const pages = this.memory.variable(variable);
    const { first, length } = pages.at(-1)!;
    if (offset + values.length > first + length) throw new RangeError(`A write runs past the end of "${variable}"`);
    this.#submit();
    this.#uploads.add(pages, values, offset);
  }

  run(graphs: readonly string[], tick: number): void {
    for (const [position, graph] of graphs.entries()) {
      if (this.#reads.length > 0 || this.#runs.length >= this.options.runsPerSubmit) this.#submit();
      this.#submitSoon();
      this.#runs.push({ graph, key: noiseKey(this.options.seed, tick + position) });
    }
  }

  read(variable: string, offset = 0, length = Infinity): Promise<Float32Array> {
    return new Promise((resolve, reject) => {
      this.#submitSoon();
      this.#reads.push({ parts: within(this.memory.variable(variable), offset, length), resolve, reject });
    });
  }

  async close(): Promise<void> {
    this.#runs = [];
    this.#submit();
    await this.gpu.device.queue.onSubmittedWorkDone().catch(() => {});
    this.gpu.device.destroy();
  }

  get #isEmpty(): boolean {
    return this.#runs.length === 0 && this.#reads.length === 0;
  }

  /** Unlike a microtask, a tick lets the caller's own `await`s go first, and so join this submit. */
  #submitSoon(): void {
    if (this.#isEmpty) process.nextTick(() => this.#submit());
  }

  /** A failure is kept by the GPU, and rejects this read and every later one. */
  #submit(): void {
    if (this.#isEmpty) return;
    const [runs, reads] = [this.#runs, this.#reads];
    [this.#runs, this.#reads] = [[], []];
    this.#send(runs, reads).catch((error: unknown) => {
      const failure = this.gpu.fail(`failed: ${messageOf(error)}`);
      for (const read of reads) read.reject(failure);
    });
  }

  async #send(runs: readonly Run[], reads: readonly Read[]): Promise<void> {
    const { device } = this.gpu;
    this.#uploads.send();
    const encoder = device.createCommandEncoder();
    if (runs.length > 0) this.pipelines.encode(encoder, runs);
    const deliver = reads.length > 0 ? this.#downloads.encode(encoder, reads) : undefined;
    device.queue.submit([encoder.finish()]);
    await deliver?.();
  }
}
