import { InputError } from "../../core/errors.js";
import { sizeOf } from "../../graph/graph.js";
import type { Shape } from "../../graph/graph.js";
import { readsOf, writesOf } from "../../graph/kernels.js";
import type { Kernel, Place, View } from "../../graph/kernels.js";
import { floatBytes } from "./wasm/simd.js";

/** The byte address of a view's first element. */
export type AddressOf = (view: View) => number;

const pageBytes = 2 ** 16;
const mostBytes = 2 ** 32 - pageBytes;
const cacheLineBytes = 64;
/** Lets a vector load run past an array's end, and keeps equal-sized arrays from meeting in the same cache sets. */
const gapBytes = 5 * cacheLineBytes;

/** One shared WebAssembly memory with a fixed address for every array of a program. */
export class Memory {
  readonly wasm: WebAssembly.Memory;
  readonly pages: number;
  readonly #addresses = new Map<Place | string, number>();
  readonly #variables = new Map<string, Float32Array>();
  #end = 0;

  constructor(variables: ReadonlyMap<string, Shape>, graphs: readonly (readonly Kernel[])[]) {
    const places = graphs.map((kernels) => [
      ...new Set(kernels.flatMap((kernel) => [...readsOf(kernel), ...writesOf(kernel)]).map((view) => view.place)),
    ]);
    const constants = places.flat().filter((place) => place.kind === "constant");
    for (const place of constants) this.#reserve(place, place.values.length);

    // One graph runs at a time, so all use the same scratch space.
    const scratch = this.#end;
    const ends = places.map((used) => {
      this.#end = scratch;
      for (const place of used) if (place.kind === "temporary") this.#reserve(place, sizeOf(place.shape));
      return this.#end;
    });
    this.#end = Math.max(scratch, ...ends);

    // The largest go last, because x64 can fold only an address below 2 GiB into an instruction.
    const sizes = [...variables].map(([name, shape]) => ({ name, size: sizeOf(shape) }));
    for (const { name, size } of sizes.toSorted((a, b) => a.size - b.size)) this.#reserve(name, size);
    if (this.#end > mostBytes) {
      throw new InputError(
        `This needs ${(this.#end / 2 ** 30).toFixed(1)} GiB, and the cpu engine can address 4. ` +
          "Lower the replay capacity, the batch size or the network's width.",
      );
    }

    this.pages = Math.ceil(this.#end / pageBytes);
    this.wasm = new WebAssembly.Memory({ initial: this.pages, maximum: this.pages, shared: true });
    for (const place of constants) this.#floats(place, place.values.length).set(place.values);
    for (const { name, size } of sizes) this.#variables.set(name, this.#floats(name, size));
  }

  readonly addressOf: AddressOf = ({ place, offset }) =>
    this.#addresses.get(place.kind === "variable" ? place.name : place)! + offset * floatBytes;

  /** The variable's own storage, not a copy. */
  variable(name: string): Float32Array {
    const values = this.#variables.get(name);
    if (!values) throw new Error(`The program has no variable "${name}"`);
    return values;
  }

  #reserve(key: Place | string, floats: number): void {
    this.#addresses.set(key, this.#end);
    this.#end += Math.ceil((floats * floatBytes) / cacheLineBytes) * cacheLineBytes + gapBytes;
  }

  #floats(key: Place | string, length: number): Float32Array {
    return new Float32Array(this.wasm.buffer, this.#addresses.get(key), length);
  }
}
