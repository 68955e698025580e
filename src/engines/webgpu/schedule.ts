// A GPU waits between dispatches, so the plan is rearranged to need few: each product takes in the loop that follows
// it, and whatever is independent goes side by side.
import { sameNumbers } from "../../graph/graph.js";
import type { Shape } from "../../graph/graph.js";
import { contiguous, readsOf, remap, sameLayout, writesOf } from "../../graph/kernels.js";
import type { Kernel, LoopKernel, MatmulKernel, Place, SampleKernel } from "../../graph/kernels.js";

/** Stores only what its epilogue does. That is a loop over [batch, rows, columns], in which `out` is the product. */
export interface Product extends MatmulKernel {
  readonly epilogue: LoopKernel;
}

export type Task = LoopKernel | SampleKernel | Product;

interface Entry {
  kernel: Kernel | Product;
  readonly after: Set<Entry>;
}

function placesRead(kernel: Kernel | Product): Place[] {
  const fused = "epilogue" in kernel ? placesRead(kernel.epilogue).filter((place) => place !== kernel.out.place) : [];
  return [...readsOf(kernel).map((view) => view.place), ...fused];
}

function placesWritten(kernel: Kernel | Product): Place[] {
  return writesOf("epilogue" in kernel ? kernel.epilogue : kernel).map((view) => view.place);
}

export function placesOf(task: Task): Place[] {
  return [...placesRead(task), ...placesWritten(task)];
}

function overlap(some: readonly Place[], others: readonly Place[]): boolean {
  return some.some((place) => others.includes(place));
}

/** Two writers of one array need no order: they fill different parts of a concatenation. */
function withDependencies(kernels: readonly Kernel[]): Set<Entry> {
  const [reads, writes] = [kernels.map(placesRead), kernels.map(placesWritten)];
  const entries: Entry[] = [];
  for (const [own, kernel] of kernels.entries()) {
    const after = entries.filter(
      (_, other) => overlap(reads[own], writes[other]) || overlap(writes[own], reads[other]),
    );
    entries.push({ kernel, after: new Set(after) });
  }
  return new Set(entries);
}

function waitsIndirectly(second: Entry, first: Entry): boolean {
  const between = new Set([...second.after].filter((entry) => entry !== first));
  for (const entry of between) for (const earlier of entry.after) between.add(earlier);
  return between.has(first);
}

function wideAxes(shape: Shape): number[] {
  return [...shape.keys()].filter((axis) => shape[axis] > 1);
}

/** The loop over the product's own axes, if at each index it wants only that element of the product. */
function asEpilogue(loop: Kernel, product: MatmulKernel): LoopKernel | undefined {
  if (loop.kind !== "loop" || loop.stores.some((store) => store.reduce)) return undefined;
  const shape = product.shape.slice(0, 3);
  const [from, to] = [wideAxes(loop.shape), wideAxes(shape)];
  const extents = (axes: number[], of: Shape): number[] => axes.map((axis) => of[axis]);
  if (!sameNumbers(extents(from, loop.shape), extents(to, shape))) return undefined;
  // Other workgroups are still reading the operands when this one stores.
  if (overlap(placesWritten(loop), placesRead(product))) return undefined;
  const epilogue = remap(loop, shape, ({ strides }) => ({
    strides: shape.map((extent, axis) => (extent > 1 ? strides[from[to.indexOf(axis)]] : 0)),
  }));
  const reads = readsOf(epilogue).filter((view) => view.place === product.out.place);
  return reads.length > 0 && reads.every((view) => sameLayout(view, contiguous(shape), shape)) ? epilogue : undefined;
}

function alsoStoringProduct(epilogue: LoopKernel, { out }: MatmulKernel): LoopKernel {
  const view = { place: out.place, ...contiguous(epilogue.shape) };
  return {
    ...epilogue,
    values: [...epilogue.values, { kind: "load", view }],
    stores: [...epilogue.stores, { value: epilogue.values.length, view }],
  };
}

function fuseEpilogue(entry: Entry, product: MatmulKernel, entries: Set<Entry>): Product {
  const readers = [...entries].filter((other) => placesRead(other.kernel).includes(product.out.place));
  for (const reader of readers) {
    const epilogue = asEpilogue(reader.kernel, product);
    if (!epilogue || !reader.after.has(entry) || waitsIndirectly(reader, entry)) continue;
    entries.delete(reader);
    for (const earlier of reader.after) if (earlier !== entry) entry.after.add(earlier);
    for (const later of entries) if (later.after.delete(reader)) later.after.add(entry);
    const isWantedElsewhere = readers.length > 1 || product.out.place.kind === "variable";
    return { ...product, epilogue: isWantedElsewhere ? alsoStoringProduct(epilogue, product) : epilogue };
  }
  const empty: LoopKernel = { kind: "loop", shape: product.shape.slice(0, 3), values: [], stores: [] };
  return { ...product, epilogue: alsoStoringProduct(empty, product) };
}

/** Stages to run in order. The tasks of one stage are independent, and each is in the earliest stage that it can be. */
export function schedule(kernels: readonly Kernel[]): Task[][] {
  const entries = withDependencies(kernels);
  for (const entry of entries) {
    if (entry.kernel.kind === "matmul") entry.kernel = fuseEpilogue(entry, entry.kernel, entries);
  }
  const stages: Task[][] = [];
  while (entries.size > 0) {
    const ready = [...entries].filter(({ after }) => [...after].every((earlier) => !entries.has(earlier)));
    for (const entry of ready) entries.delete(entry);
    stages.push(ready.map(({ kernel }) => kernel as Task));
  }
  return stages;
}
