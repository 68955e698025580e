// A matrix product as WebAssembly, for when there is no BLAS. Each tile of the output is summed in registers.
import type { MatmulKernel, View } from "../../../graph/kernels.js";
import type { AddressOf } from "../memory.js";
import { i32 } from "./assembler.js";
import type { Local, WasmFunction } from "./assembler.js";
import { float } from "./math.js";
import { f32x4, floatBytes, laneCounts, lanes, load, store } from "./simd.js";
import type { Run } from "./simd.js";

/** Of x64's 16 vector registers, this many hold sums and the rest hold operands. */
const sumRegisters = 8;
const [batchAxis, rowAxis, columnAxis, depthAxis] = [0, 1, 2, 3];

/** The right operand's rows must each be in one piece. */
export function writeMatmul(fn: WasmFunction, { shape, a, b, out }: MatmulKernel, addressOf: AddressOf): void {
  const cursors = new Map([a, b, out].map((view) => [view, fn.local("i32", i32.const(0))]));
  const steps = (axis: number, indices: number): [Local, number][] =>
    [...cursors].map(([view, cursor]) => [cursor, view.strides[axis] * indices * floatBytes]);
  const run = (view: View, row: number, column: number): Run => ({
    pointer: cursors.get(view)!.get,
    offset: addressOf(view) + (row * view.strides[rowAxis] + column * view.strides[columnAxis]) * floatBytes,
    stride: view.strides[columnAxis],
  });

  /** Covers an axis with whole blocks in a loop, then with what is left. */
  const blocks = (axis: number, size: number, body: (start: number, extent: number) => void): void => {
    const rest = shape[axis] % size;
    fn.repeat(Math.floor(shape[axis] / size), steps(axis, size), () => body(0, size));
    if (rest > 0) body(shape[axis] - rest, rest);
  };

  const tile = (top: number, rows: number, left: number, columns: number): void => {
    const counts = laneCounts(columns);
    const sums = Array.from({ length: rows }, () => counts.map(() => fn.local("v128", float(fn, 0))));
    fn.repeat(shape[depthAxis], steps(depthAxis, 1), () => {
      const weights = counts.map((_, index) => load(run(b, 0, left + index * lanes)));
      const right = rows > 1 ? weights.map((weight) => fn.keep(weight)) : weights;
      for (const [row, rowSums] of sums.entries()) {
        const factor = fn.keep(load(run(a, top + row, 0)));
        fn.emit(rowSums.map((sum, index) => sum.set(f32x4.add(sum.get, f32x4.mul(factor, right[index])))));
      }
    });
    for (const [row, rowSums] of sums.entries()) {
      fn.emit(rowSums.map((sum, index) => store(run(out, top + row, left + index * lanes), sum.get, counts[index])));
    }
  };

  const tileRows = shape[rowAxis] >= 4 ? 4 : 1;
  blocks(batchAxis, 1, () =>
    blocks(columnAxis, (sumRegisters / tileRows) * lanes, (left, columns) =>
      blocks(rowAxis, tileRows, (top, rows) => tile(top, rows, left, columns)),
    ),
  );
}
