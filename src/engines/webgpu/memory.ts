// Arrays lie side by side in a few large buffers, called banks. A dispatch then needs few bindings, and binds each
// buffer once, which WebGPU's rules on aliasing require. Addresses and sizes are in floats.
import { ReinsError } from "../../core/errors.js";
import { sizeOf } from "../../graph/graph.js";
import type { Shape } from "../../graph/graph.js";
import type { Place } from "../../graph/kernels.js";
import { placesOf } from "./schedule.js";
import type { Task } from "./schedule.js";

export const floatBytes = Float32Array.BYTES_PER_ELEMENT;

/** Elements `first` to `first + length` of an array. Only one that is larger than a bank, such as replay, has several. */
export interface Page {
  readonly bank: number;
  readonly address: number;
  readonly first: number;
  readonly length: number;
}

/** Every array starts on a cache line of 128 bytes. */
const alignment = 32;
/** Shaders count elements in 32 bits. */
const mostElements = 2 ** 32 - 1;

export function describeFloats(floats: number): string {
  return `${Math.ceil((floats * floatBytes) / 2 ** 20)} MiB`;
}

export function tooLarge(floats: number, mostFloats: number): ReinsError {
  return new ReinsError(
    `An array of ${describeFloats(floats)} is past this GPU's limit of ${describeFloats(mostFloats)}. ` +
      "Lower sac.batchSize, sac.hidden or sac.replayCapacity.",
  );
}

export class Memory {
  readonly bankSizes: number[] = [];
  readonly constants: Extract<Place, { kind: "constant" }>[] = [];
  readonly #variables = new Map<string, Page[]>();
  readonly #places = new Map<Place, Page[]>();
  /** The pages of temporaries that are no longer needed, by size. */
  readonly #free = new Map<number, Page[][]>();

  constructor(
    variables: ReadonlyMap<string, Shape>,
    graphs: readonly (readonly Task[][])[],
    readonly bankFloats: number,
  ) {
    // Smallest first, so that all but replay usually share the first bank.
    const bySize = [...variables].sort(([, a], [, b]) => sizeOf(a) - sizeOf(b));
    for (const [name, shape] of bySize) this.#variables.set(name, this.#allocate(sizeOf(shape)));
    for (const stages of graphs) this.#placeGraph(stages);
  }

  variable(name: string): readonly Page[] {
    const pages = this.#variables.get(name);
    if (!pages) throw new Error(`The program has no variable "${name}"`);
    return pages;
  }

  pagesOf(place: Place): readonly Page[] {
    return place.kind === "variable" ? this.variable(place.name) : this.#places.get(place)!;
  }

  /** A temporary's room is free from the stage after its last use: tasks of one stage run at the same time. */
  #placeGraph(stages: readonly Task[][]): void {
    const used = stages.map((tasks) => new Set(tasks.flatMap(placesOf)));
    const lastStage = new Map(used.flatMap((places, stage) => [...places].map((place) => [place, stage])));
    for (const [stage, places] of used.entries()) {
      for (const place of places) {
        if (place.kind === "variable" || this.#places.has(place)) continue;
        if (place.kind === "constant") this.constants.push(place);
        const size = place.kind === "constant" ? place.values.length : sizeOf(place.shape);
        const reused = place.kind === "temporary" ? this.#free.get(size)?.pop() : undefined;
        this.#places.set(place, reused ?? this.#allocate(size));
      }
      for (const place of places) {
        if (place.kind !== "temporary" || lastStage.get(place) !== stage) continue;
        const size = sizeOf(place.shape);
        this.#free.set(size, [...(this.#free.get(size) ?? []), this.#places.get(place)!]);
      }
    }
  }

  #allocate(size: number): Page[] {
    if (size > mostElements) throw tooLarge(size, mostElements);
    const pages: Page[] = [];
    for (let first = 0; first < size; first += this.bankFloats) {
      const length = Math.min(this.bankFloats, size - first);
      const starts = this.bankSizes.map((taken) => Math.ceil(taken / alignment) * alignment);
      const fitting = starts.findIndex((start) => start + length <= this.bankFloats);
      const [bank, address] = fitting < 0 ? [starts.length, 0] : [fitting, starts[fitting]];
      this.bankSizes[bank] = address + length;
      pages.push({ bank, address, first, length });
    }
    return pages;
  }
}

/** The parts of `pages` that hold the array's elements from `offset` on. `first` is then counted from `offset`. */
export function within(pages: readonly Page[], offset: number, length: number): Page[] {
  return pages.flatMap((page) => {
    const start = Math.max(offset, page.first);
    const end = Math.min(offset + length, page.first + page.length);
    const address = page.address + start - page.first;
    return start < end ? [{ bank: page.bank, address, first: start - offset, length: end - start }] : [];
  });
}
