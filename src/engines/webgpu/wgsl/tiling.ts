import type { Shape } from "../../../graph/graph.js";
import { powerOfTwo, threads } from "./routine.js";

/**
 * How a product is shared out. A workgroup computes `blocks` × `blocks` blocks of `rows` × `columns`, and a thread
 * 4 × 4 elements of each. Where a block needs fewer threads than there are, they split the depth into `slices`.
 */
export interface Tiling {
  readonly rows: number;
  readonly columns: number;
  readonly blocks: number;
  readonly slices: number;
  /** How much of the depth is in workgroup memory at a time. */
  readonly chunk: number;
  /** Workgroups along the batch, the rows and the columns. */
  readonly grid: readonly [number, number, number];
}

/** 20 KiB, which lets several workgroups share a compute unit. */
const mostTileVectors = 1280;
/** 64 × 64 takes every thread with no slices. */
const [leastSide, mostSide] = [4, 64];
/** Below this, a thread of the epilogue would have nothing to do. */
const leastUsefulElements = threads;
/** Below this, adding up the slices would take longer than computing them. */
const leastElements = 64;

/** Large tiles read the least memory, so they shrink only until there are `busyGroups` of them. */
export function tile([batch, allRows, allColumns, depth]: Shape, busyGroups: number): Tiling {
  const gridOf = (rows: number, columns: number): Tiling["grid"] => [
    batch,
    Math.ceil(allRows / rows),
    Math.ceil(allColumns / columns),
  ];
  const groupsOf = (rows: number, columns: number): number => gridOf(rows, columns).reduce((a, b) => a * b);

  let rows = powerOfTwo(allRows, leastSide, mostSide);
  let columns = powerOfTwo(allColumns, Math.max(leastSide, leastElements / rows), mostSide);
  while (groupsOf(rows, columns) < busyGroups && rows * columns > leastUsefulElements) {
    if (rows >= columns) rows /= 2;
    else columns /= 2;
  }
  const wide = 2 * mostSide;
  const blocks = Math.min(allRows, allColumns) >= wide && groupsOf(wide, wide) >= 2 * busyGroups ? 2 : 1;
  const slices = (threads * 16) / (rows * columns);
  const vectorsPerDepth = blocks * (rows / 4 + 1 + columns / 4 + 1);
  const chunk = powerOfTwo(depth, slices, 2 ** Math.floor(Math.log2(mostTileVectors / vectorsPerDepth)));
  return { rows, columns, blocks, slices, chunk, grid: gridOf(blocks * rows, blocks * columns) };
}
