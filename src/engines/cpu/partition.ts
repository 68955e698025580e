// Threads split each kernel's output by rows, so every element is computed by one thread, summed in a fixed order.
// A barrier goes wherever a thread would touch memory that another has touched since the last one.
import { sizeOf } from "../../graph/graph.js";
import type { Shape } from "../../graph/graph.js";
import { readsOf, remap, writesOf } from "../../graph/kernels.js";
import type { Kernel, View } from "../../graph/kernels.js";
import type { AddressOf } from "./memory.js";
import { floatBytes } from "./wasm/simd.js";

/** What each thread does between two barriers. */
export type Phase = Kernel[][];

/** Bytes, from the first up to but not including the second. */
type Span = readonly [number, number];

/** A kernel with fewer indices than this is not worth dividing. */
const smallestSplit = 32;
/** A view in more pieces than this is taken to cover the gaps between them too. */
const mostSpans = 16;

function splitAxis(kernel: Kernel, threads: number): number | undefined {
  if (sizeOf(kernel.shape) < smallestSplit) return undefined;
  const outputs = writesOf(kernel);
  const axes = [...kernel.shape.keys()].filter(
    (axis) => kernel.shape[axis] > 1 && outputs.every(({ strides }) => strides[axis] !== 0),
  );
  const isEven = (axis: number): boolean => kernel.shape[axis] % threads === 0 || kernel.shape[axis] >= 8 * threads;
  return axes.find(isEven) ?? axes.toSorted((a, b) => kernel.shape[b] - kernel.shape[a]).at(0);
}

function split(kernel: Kernel, threads: number): Kernel[][] {
  const axis = splitAxis(kernel, threads);
  return Array.from({ length: threads }, (_, thread) => {
    if (axis === undefined) return thread === 0 ? [kernel] : [];
    const [start, end] = [thread, thread + 1].map((edge) => Math.ceil((kernel.shape[axis] * edge) / threads));
    if (start === end) return [];
    const shape = kernel.shape.with(axis, end - start);
    return [remap(kernel, shape, ({ offset, strides }) => ({ offset: offset + start * strides[axis] }))];
  });
}

function spansOf(view: View, shape: Shape, addressOf: AddressOf): Span[] {
  const axes = shape.map((extent, axis) => ({ extent, step: view.strides[axis] * floatBytes }));
  let starts = [addressOf(view)];
  let length = floatBytes;
  for (const { extent, step } of axes.sort((a, b) => a.step - b.step)) {
    if (step <= length || extent * starts.length > mostSpans) length += (extent - 1) * step;
    else starts = starts.flatMap((start) => Array.from({ length: extent }, (_, index) => start + index * step));
  }
  return starts.map((start) => [start, start + length]);
}

function overlap(some: readonly Span[], others: readonly Span[]): boolean {
  return some.some(([start, end]) => others.some(([otherStart, otherEnd]) => start < otherEnd && otherStart < end));
}

export function partition(kernels: readonly Kernel[], threads: number, addressOf: AddressOf): Phase[] {
  if (threads === 1) return [[[...kernels]]];
  const phases: Phase[] = [];
  let touched: { thread: number; reads: Span[]; writes: Span[] }[] = [];
  for (const kernel of kernels) {
    const shares = split(kernel, threads);
    const touches = shares.flatMap((share, thread) =>
      share.map((part) => {
        const spans = (views: View[]): Span[] => views.flatMap((view) => spansOf(view, part.shape, addressOf));
        return { thread, reads: spans(readsOf(part)), writes: spans(writesOf(part)) };
      }),
    );
    const mustWait = touches.some(({ thread, reads, writes }) =>
      touched.some(
        (earlier) =>
          earlier.thread !== thread &&
          (overlap(earlier.writes, reads) || overlap(earlier.writes, writes) || overlap(earlier.reads, writes)),
      ),
    );
    if (mustWait || phases.length === 0) {
      phases.push(shares.map(() => []));
      touched = [];
    }
    touched.push(...touches);
    for (const [thread, share] of shares.entries()) phases.at(-1)![thread].push(...share);
  }
  return phases;
}
