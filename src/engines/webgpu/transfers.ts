// Each copy to or from a GPU has a fixed cost far above that of a few floats, so small ones are gathered.
import { usage } from "./gpu.js";
import type { Gpu } from "./gpu.js";
import { floatBytes, within } from "./memory.js";
import type { Page } from "./memory.js";

/** Past this, gathering gains nothing and would hold a second copy of, say, a whole replay. */
const mostGatheredFloats = 2 ** 14;
const leastStagingBytes = 2 ** 16;
const mapForReading = 0x1;

/** Holds back a stretch of each array, which later writes may replace or extend. */
export class Uploads {
  readonly #waiting = new Map<readonly Page[], { offset: number; values: number[] }>();

  constructor(
    readonly queue: GPUQueue,
    readonly banks: readonly GPUBuffer[],
  ) {}

  add(pages: readonly Page[], values: Float32Array, offset: number): void {
    const stretch = this.#waiting.get(pages) ?? { offset, values: [] };
    const start = offset - stretch.offset;
    if (start >= 0 && start <= stretch.values.length && start + values.length <= mostGatheredFloats) {
      for (let index = 0; index < values.length; index++) stretch.values[start + index] = values[index];
      this.#waiting.set(pages, stretch);
      return;
    }
    this.send();
    this.#upload(pages, values, offset);
    // Dawn frees its own copy of an upload only after a submit.
    this.queue.submit([]);
  }

  send(): void {
    for (const [pages, { offset, values }] of this.#waiting) this.#upload(pages, new Float32Array(values), offset);
    this.#waiting.clear();
  }

  #upload(pages: readonly Page[], values: Float32Array, offset: number): void {
    for (const { bank, address, first, length } of within(pages, offset, values.length)) {
      this.queue.writeBuffer(
        this.banks[bank],
        address * floatBytes,
        values as Float32Array<ArrayBuffer>,
        first,
        length,
      );
    }
  }
}

export interface Read {
  readonly parts: readonly Page[];
  readonly resolve: (values: Float32Array) => void;
  readonly reject: (error: unknown) => void;
}

function floatsOf({ parts }: Read): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

/** Brings any number of reads back in one round trip. */
export class Downloads {
  #spare: GPUBuffer | undefined;

  constructor(
    readonly gpu: Gpu,
    readonly banks: readonly GPUBuffer[],
  ) {}

  /** Adds the copies to `encoder`. Call the result once that is submitted. */
  encode(encoder: GPUCommandEncoder, reads: readonly Read[]): () => Promise<void> {
    const bytes = reads.reduce((sum, read) => sum + floatsOf(read), 0) * floatBytes;
    const staging = this.#staging(bytes);
    let filled = 0;
    for (const { bank, address, length } of reads.flatMap((read) => read.parts)) {
      encoder.copyBufferToBuffer(this.banks[bank], address * floatBytes, staging, filled, length * floatBytes);
      filled += length * floatBytes;
    }
    return async () => {
      await this.gpu.settled(staging.mapAsync(mapForReading, 0, bytes));
      const values = new Float32Array(staging.getMappedRange(0, bytes));
      let end = 0;
      for (const read of reads) read.resolve(values.slice(end, (end += floatsOf(read))));
      staging.unmap();
      this.#spare?.destroy();
      this.#spare = staging;
    };
  }

  #staging(bytes: number): GPUBuffer {
    const spare = this.#spare;
    this.#spare = undefined;
    if (spare && spare.size >= bytes) return spare;
    spare?.destroy();
    const size = Math.max(bytes, leastStagingBytes);
    return this.gpu.device.createBuffer({ size, usage: usage.mapRead | usage.copyTo });
  }
}
