import type { SampleKernel } from "../../../graph/kernels.js";
import type { AddressOf } from "../memory.js";
import { i32 } from "./assembler.js";
import type { Local, WasmFunction } from "./assembler.js";
import { noiseBits } from "./math.js";
import { floatBytes, i32x4, lanes, load, store } from "./simd.js";

/** Copies drawn or given rows of a table. */
export function writeSample(fn: WasmFunction, kernel: SampleKernel, addressOf: AddressOf): void {
  const [rows, width, tableRows] = kernel.shape;
  const { stream } = kernel;
  const pickAt = fn.local("i32", i32.const(0));
  const pick = i32.loadTruncated(addressOf(kernel.picks), pickAt.get);
  const count = fn.local("i32", i32.min(i32.max(pick, i32.const(1)), i32.const(tableRows)));
  const draw = fn.local("i32", i32.const(kernel.draw.offset));
  const to = fn.local("i32", i32.const(0));
  const nextRow: [Local, number][] = [
    [draw, 1],
    [pickAt, kernel.picks.strides[0] * floatBytes],
    [to, kernel.out.strides[0] * floatBytes],
  ];
  fn.repeat(rows, nextRow, () => {
    const row =
      stream === undefined
        ? pick
        : i32.remainder(i32x4.firstLane(noiseBits(fn, stream, i32x4.splat(draw.get))), count.get);
    const from = fn.local("i32", i32.mul(row, i32.const(kernel.table.strides[2] * floatBytes)));
    const copy = (column: number, floats: number): void => {
      const skip = column * floatBytes;
      const vector = fn.keep(load({ pointer: from.get, offset: addressOf(kernel.table) + skip, stride: 1 }));
      fn.emit(store({ pointer: to.get, offset: addressOf(kernel.out) + skip, stride: 1 }, vector, floats));
    };
    const nextVector = [from, to].map((cursor) => [cursor, lanes * floatBytes] as const);
    fn.repeat(Math.floor(width / lanes), nextVector, () => copy(0, lanes));
    copy(width - (width % lanes), width % lanes);
  });
}
