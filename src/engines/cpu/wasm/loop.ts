// A fused loop as WebAssembly: vectors run along the last axis, and each value is computed as far out as it can be.
import { reductionIdentity } from "../../../graph/graph.js";
import type { Reduction } from "../../../graph/graph.js";
import { collapse } from "../../../graph/kernels.js";
import type { Layout, LoopKernel, Store, Value, View } from "../../../graph/kernels.js";
import type { AddressOf } from "../memory.js";
import { i32 } from "./assembler.js";
import type { Code, Local, WasmFunction } from "./assembler.js";
import { float, noiseUniform, vectorFunctions } from "./math.js";
import { f32x4, floatBytes, i32x4, laneCounts, lanes, load, store, v128 } from "./simd.js";
import type { Run } from "./simd.js";

/** A short body is repeated in the code, up to about this many values, so that counting costs little beside it. */
const unrolledValues = 48;

class LoopWriter {
  /** For each value, the innermost axis along which it changes; -1 if it never does. */
  readonly #depths: number[] = [];
  readonly #vectors: Code[] = [];
  /** Layouts with equal strides share a cursor, which holds the bytes moved since index zero. */
  readonly #cursors = new Map<string, { local: Local; strides: readonly number[] }>();
  readonly #last: number;

  constructor(
    readonly fn: WasmFunction,
    readonly kernel: LoopKernel,
    readonly addressOf: AddressOf,
  ) {
    this.#last = kernel.shape.length - 1;
    for (const value of kernel.values) {
      const layout = value.kind === "load" ? value.view : value.kind === "noise" ? value.layout : undefined;
      const operands = value.kind === "apply" ? value.operands.map((operand) => this.#depths[operand]) : [];
      this.#depths.push(layout ? layout.strides.findLastIndex((stride) => stride !== 0) : Math.max(-1, ...operands));
      if (layout) this.#cursor(layout);
    }
    for (const { view } of kernel.stores) this.#cursor(view);
  }

  write(axis = 0): void {
    this.#compute(axis - 1, 0, lanes);
    if (axis === this.#last) this.#writeRow();
    else this.fn.repeat(this.kernel.shape[axis], this.#steps(axis, 1), () => this.write(axis + 1));
  }

  #writeRow(): void {
    const { fn, kernel } = this;
    const totals = new Map<Store, Local>();
    for (const each of kernel.stores) {
      if (each.reduce) totals.set(each, fn.local("v128", float(fn, reductionIdentity[each.reduce])));
    }
    const span = (start: number, floats: number): void => {
      for (const [index, count] of laneCounts(floats).entries()) {
        const column = start + index * lanes;
        this.#compute(this.#last, column, count);
        for (const each of kernel.stores) {
          const vector = this.#vectors[each.value];
          if (each.reduce) this.#accumulate(totals.get(each)!, each.reduce, vector, count);
          else fn.emit(store(this.#run(each.view, column), vector, count));
        }
      }
    };
    const extent = kernel.shape[this.#last];
    const block = lanes * 2 ** Math.max(0, Math.min(3, Math.floor(Math.log2(unrolledValues / kernel.values.length))));
    const rest = extent % block;
    fn.repeat(Math.floor(extent / block), this.#steps(this.#last, block), () => span(0, block));
    span(extent - rest, rest);

    for (const [{ view, reduce }, total] of totals) {
      this.#accumulate(total, reduce!, v128.permute(total.get, [2, 3, 0, 1]), lanes);
      this.#accumulate(total, reduce!, v128.permute(total.get, [1, 0, 3, 2]), lanes);
      fn.emit(store(this.#run(view, 0), total.get, 1));
    }
  }

  #accumulate(total: Local, reduction: Reduction, vector: Code, count: number): void {
    const combined = f32x4[reduction](total.get, vector);
    const valid = i32x4.const(...Array.from({ length: lanes }, (_, lane) => (lane < count ? -1 : 0)));
    this.fn.emit(total.set(count === lanes ? combined : v128.select(this.fn.invariant(valid), combined, total.get)));
  }

  #compute(depth: number, column: number, count: number): void {
    for (const [index, value] of this.kernel.values.entries()) {
      if (this.#depths[index] === depth) this.#vectors[index] = this.fn.keep(this.#code(value, column, count));
    }
  }

  #code(value: Value, column: number, count: number): Code {
    switch (value.kind) {
      case "literal":
        return float(this.fn, value.value);
      case "load":
        return load(this.#run(value.view, column), count);
      case "noise": {
        const { offset, strides } = value.layout;
        const first = Array.from({ length: lanes }, (_, lane) => offset + (column + lane) * strides[this.#last]);
        const moved = i32x4.shiftRight(i32x4.splat(this.#cursor(value.layout).get), Math.log2(floatBytes));
        return noiseUniform(this.fn, value.stream, i32x4.add(moved, i32x4.const(...first)));
      }
      case "apply": {
        const operands = value.operands.map((operand) => this.#vectors[operand]);
        const bound = this.kernel.values[value.operands[1]] as Value | undefined;
        if (bound?.kind === "literal" && value.fn === "max") return f32x4.quickMax(...operands);
        if (bound?.kind === "literal" && value.fn === "min") return f32x4.quickMin(...operands);
        return vectorFunctions[value.fn](this.fn, ...operands);
      }
    }
  }

  #run(view: View, column: number): Run {
    const stride = view.strides[this.#last];
    return { pointer: this.#cursor(view).get, offset: this.addressOf(view) + column * stride * floatBytes, stride };
  }

  #cursor({ strides }: Layout): Local {
    const key = strides.join();
    if (!this.#cursors.has(key)) this.#cursors.set(key, { strides, local: this.fn.local("i32", i32.const(0)) });
    return this.#cursors.get(key)!.local;
  }

  #steps(axis: number, indices: number): [Local, number][] {
    return [...this.#cursors.values()].map(({ local, strides }) => [local, strides[axis] * indices * floatBytes]);
  }
}

/** Totals across rows are kept in memory, so that rows are still read in order: one loop clears them, one adds. */
function withTotalsInMemory(kernel: LoopKernel): LoopKernel[] {
  const [{ value, view, reduce }] = kernel.stores;
  if (!reduce || view.strides.at(-1) === 0) return [kernel];
  const clear: LoopKernel = {
    kind: "loop",
    shape: kernel.shape.map((extent, axis) => (view.strides[axis] === 0 ? 1 : extent)),
    values: [{ kind: "literal", value: reductionIdentity[reduce] }],
    stores: [{ value: 0, view }],
  };
  const total = kernel.values.length;
  const values: Value[] = [
    ...kernel.values,
    { kind: "load", view },
    { kind: "apply", fn: reduce, operands: [total, value] },
  ];
  return [collapse(clear), { ...kernel, values, stores: [{ value: total + 1, view }] }];
}

export function writeLoop(fn: WasmFunction, kernel: LoopKernel, addressOf: AddressOf): void {
  for (const part of withTotalsInMemory(collapse(kernel))) new LoopWriter(fn, part, addressOf).write();
}
