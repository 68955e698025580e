// A matrix product that skips the zeros of its left operand, as AVX2 code. After a ReLU most values are zero, so this
// passes the dense floor that a BLAS works at. Each block of the left operand becomes lists of its other values, and
// each panel of the right operand is copied so that it fits the first-level cache. Sums keep their order.
import type { Product } from "../compile.js";
import { type Matrix, matrixFrom } from "../matrix.js";
import { floatBytes } from "../wasm/simd.js";
import { Assembler, scratchRegisters } from "./assembler.js";

const lanes = 8;
const vectorBytes = lanes * floatBytes;
/** Eight sums in flight keep both multiply-add units busy. */
const panelColumns = 8 * lanes;
const panelRowBytes = panelColumns * floatBytes;
/** A panel then takes 24 KiB. */
const mostDepth = 96;
const mostRows = 512;

/** Where each part of a thread's workspace starts, in bytes. A list's last store may run a vector past its end. */
const blockBytes = mostRows * mostDepth * floatBytes + 2 * vectorBytes;
const orders = 0;
const panelStep = orders + 2 ** lanes * vectorBytes;
const panel = panelStep + 2 * vectorBytes;
const listEnds = panel + mostDepth * panelRowBytes;
const values = listEnds + mostRows * 8;
const panelRows = values + blockBytes;
const upright = panelRows + blockBytes;
export const workspaceBytes = upright + blockBytes;

/** The start of every workspace: for each mask of lanes, the order that brings those lanes first. */
export function workspaceTables(): Int32Array {
  const tables = new Int32Array(panel / floatBytes).fill(lanes * panelRowBytes, panelStep / floatBytes);
  const allLanes = [...Array(lanes).keys()];
  for (let mask = 0; mask < 2 ** lanes; mask++)
    tables.set(
      allLanes.filter((lane) => mask & (1 << lane)),
      mask * lanes,
    );
  return tables;
}

/** With fewer rows than this, copying the panels costs more than skipping saves. */
export function suitsSparseCode({ sparse, sizes: [rows, columns, depth] }: Product): boolean {
  return sparse && rows >= 32 && columns >= panelColumns && columns % lanes === 0 && depth % lanes === 0;
}

/** Rows of floats in memory. */
interface Rows {
  readonly address: bigint;
  readonly stepBytes: number;
}

const [count, innerCount, from, to, cursor, end, ends, base, spare] = scratchRegisters;

function vectorsIn(floats: number): number[] {
  return [...Array(floats / lanes).keys()];
}

function copy(code: Assembler, source: Rows, target: Rows, rows: number, columns: number): void {
  code.set(from, source.address);
  code.set(to, target.address);
  code.repeat(count, rows, () => {
    for (const index of vectorsIn(columns)) code.vector("load", index, 0, [from, index * vectorBytes]);
    for (const index of vectorsIn(columns)) code.vector("store", index, 0, [to, index * vectorBytes]);
    code.advance(from, source.stepBytes);
    code.advance(to, target.stepBytes);
  });
}

/** Eight of the source's rows by four of its columns at a time, so it may read and write up to three columns too many. */
function transpose(code: Assembler, source: Rows, target: Rows, rows: number, columns: number): void {
  const groups = Math.ceil(columns / 4);
  code.set(from, source.address);
  code.set(to, target.address);
  code.repeat(count, rows / lanes, () => {
    code.repeat(innerCount, groups, () => {
      for (const row of [0, 1, 2, 3]) {
        code.vector("load", row, 0, [from, row * source.stepBytes]);
        code.vector("insertHalf", row, row, [from, (row + 4) * source.stepBytes], 1);
      }
      for (const pair of [0, 2]) {
        code.vector("interleaveLow", 4 + pair, pair, pair + 1);
        code.vector("interleaveHigh", 5 + pair, pair, pair + 1);
      }
      for (const column of [0, 1, 2, 3]) {
        code.vector("shuffle", column, 4 + (column >> 1), 6 + (column >> 1), column % 2 ? 0xee : 0x44);
        code.vector("store", column, 0, [to, column * target.stepBytes]);
      }
      code.advance(from, 4 * floatBytes);
      code.advance(to, 4 * target.stepBytes);
    });
    code.advance(from, lanes * source.stepBytes - groups * 4 * floatBytes);
    code.advance(to, vectorBytes - groups * 4 * target.stepBytes);
  });
}

/** Lists each row's values that are not zero, and beside each the place in a panel of the row that it multiplies. */
function list(code: Assembler, source: Rows, workspace: bigint, rows: number, depth: number): void {
  const [found, order, zero, firstRow] = [0, 1, 2, 3];
  const [unequalOrNaN, leftward] = [4, 6];
  code.set(from, source.address);
  code.set(base, workspace);
  code.set(cursor, workspace + BigInt(values));
  code.set(ends, workspace + BigInt(listEnds));
  code.vector("xor", zero, zero, zero);
  code.repeat(count, rows, () => {
    code.vector("xor", firstRow, firstRow, firstRow);
    for (const index of vectorsIn(depth)) {
      code.vector("load", found, 0, [from, index * vectorBytes]);
      code.vector("compare", order, found, zero, unequalOrNaN);
      code.vector("signBits", spare, 0, order);
      code.countBits(end, spare);
      code.shiftLeft(spare, Math.log2(vectorBytes));
      code.add(spare, base);
      code.vector("load", order, 0, [spare, orders]);
      code.vector("permute", found, order, found);
      code.vector("store", found, 0, [cursor, 0]);
      code.vector("shiftIntegers", leftward, order, order, Math.log2(panelRowBytes));
      code.vector("addIntegers", order, order, firstRow);
      code.vector("store", order, 0, [cursor, panelRows - values]);
      code.vector("addIntegers", firstRow, firstRow, [base, panelStep]);
      code.shiftLeft(end, Math.log2(floatBytes));
      code.add(cursor, end);
    }
    code.store64([ends, 0], cursor);
    code.advance(ends, 8);
    code.advance(from, source.stepBytes);
  });
}

function multiply(
  code: Assembler,
  target: Rows,
  workspace: bigint,
  rows: number,
  columns: number,
  adds: boolean,
): void {
  const sums = vectorsIn(columns);
  const factor = sums.length;
  // From the middle of a panel's row, every vector is within a one-byte displacement.
  const middle = panelRowBytes / 2;
  code.set(to, target.address);
  code.set(base, workspace + BigInt(panel + middle));
  code.set(cursor, workspace + BigInt(values));
  code.set(ends, workspace + BigInt(listEnds));
  code.repeat(count, rows, () => {
    code.load64(end, [ends, 0]);
    for (const sum of sums) code.vector("xor", sum, sum, sum);
    code.whileBelow(cursor, end, () => {
      code.load32(from, [cursor, panelRows - values]);
      code.vector("broadcast", factor, 0, [cursor, 0]);
      code.add(from, base);
      for (const sum of sums) code.vector("multiplyAdd", sum, factor, [from, sum * vectorBytes - middle]);
      code.advance(cursor, floatBytes);
    });
    for (const sum of sums) {
      if (adds) code.vector("add", sum, sum, [to, sum * vectorBytes]);
      code.vector("store", sum, 0, [to, sum * vectorBytes]);
    }
    code.advance(ends, 8);
    code.advance(to, target.stepBytes);
  });
}

/** Each piece's start and length. */
function pieces(total: number, most: number): [number, number][] {
  return Array.from({ length: Math.ceil(total / most) }, (_, index) => [
    index * most,
    Math.min(most, total - index * most),
  ]);
}

/** A function of no arguments. `memory` is the address at which the product's own addresses start. */
export function sparseProduct(
  { sizes, matrices: [a, b, out] }: Product,
  memory: bigint,
  workspace: bigint,
): Uint8Array {
  const code = new Assembler();
  const at = (matrix: Matrix, row: number, column: number): Rows => ({
    address: memory + BigInt(matrixFrom(matrix, row, column).address),
    stepBytes: matrix.leading * floatBytes,
  });
  const packed: Rows = { address: workspace + BigInt(panel), stepBytes: panelRowBytes };
  const evenDepth = lanes * Math.ceil(sizes[2] / lanes / Math.ceil(sizes[2] / mostDepth));
  for (const [top, rows] of pieces(sizes[0], mostRows)) {
    for (const [inner, depth] of pieces(sizes[2], evenDepth)) {
      const turned: Rows = { address: workspace + BigInt(upright), stepBytes: depth * floatBytes };
      if (a.transposed) transpose(code, at(a, top, inner), turned, depth, rows);
      list(code, a.transposed ? turned : at(a, top, inner), workspace, rows, depth);
      for (const [left, columns] of pieces(sizes[1], panelColumns)) {
        if (b.transposed) transpose(code, at(b, inner, left), packed, columns, depth);
        else copy(code, at(b, inner, left), packed, depth, columns);
        multiply(code, at(out, top, left), workspace, rows, columns, inner > 0);
      }
    }
  }
  code.leave();
  return Uint8Array.from(code.bytes);
}
