// The last step of planning: arrays whose lives do not overlap share a place, and variables are updated in place.
import { fuse } from "./fuse.js";
import { sameNumbers, sizeOf } from "./graph.js";
import type { Graph } from "./graph.js";
import { listJobs } from "./jobs.js";
import type { PlanOptions } from "./jobs.js";
import { readsOf, remap, sameLayout, writesOf } from "./kernels.js";
import type { Kernel, LoopKernel, Place } from "./kernels.js";

type Temporary = Extract<Place, { kind: "temporary" }>;

function moved(kernels: readonly Kernel[], homes: ReadonlyMap<Place, Place>): Kernel[] {
  return kernels.map((kernel) =>
    remap(kernel, kernel.shape, (view) => ("place" in view ? { place: homes.get(view.place) ?? view.place } : {})),
  );
}

/** Whether a kernel can write `output` over `input`: it reads each element only at the index that replaces it. */
function canOverwrite(kernel: Kernel, input: Place, output: Place): boolean {
  const reads = readsOf(kernel).filter((view) => view.place === input);
  if (reads.length === 0) return true;
  const store = kernel.kind === "loop" ? kernel.stores.find(({ view }) => view.place === output) : undefined;
  if (!store || store.reduce || sizeOf((output as Temporary).shape) !== sizeOf(kernel.shape)) return false;
  return reads.every((read) => sameLayout(read, store.view, kernel.shape));
}

function copy(from: Place, to: Place, size: number): LoopKernel {
  const layout = { offset: 0, strides: [1] };
  return {
    kind: "loop",
    shape: [size],
    values: [{ kind: "load", view: { place: from, ...layout } }],
    stores: [{ value: 0, view: { place: to, ...layout } }],
  };
}

/** A result is written straight into its variable if nothing still needs the old value, and else copied there last. */
function assignVariables(kernels: readonly Kernel[], results: ReadonlyMap<string, Temporary>): Kernel[] {
  const homes = new Map<Place, Place>();
  const copies: Kernel[] = [];
  const reads = kernels.map((kernel) => readsOf(kernel).map((view) => view.place));
  const writes = kernels.map((kernel) => writesOf(kernel).map((view) => view.place));
  for (const [name, result] of results) {
    const isThisVariable = (place: Place): boolean => place.kind === "variable" && place.name === name;
    const variable = reads.flat().find(isThisVariable) ?? { kind: "variable", name };
    const lastRead = reads.findLastIndex((places) => places.includes(variable));
    const firstWrite = writes.findIndex((places) => places.includes(result));
    if (!homes.has(result) && lastRead <= firstWrite && canOverwrite(kernels[firstWrite], variable, result)) {
      homes.set(result, variable);
    } else {
      copies.push(copy(result, variable, sizeOf(result.shape)));
    }
  }
  return moved([...kernels, ...copies], homes);
}

/** Only arrays of one shape share a place, so that each row of it stays in one thread's cache. */
function shareTemporaries(kernels: readonly Kernel[]): Kernel[] {
  const temporaries = (views: readonly { place: Place }[]): Temporary[] =>
    views.map((view) => view.place).filter((place) => place.kind === "temporary");
  const lastUse = new Map(kernels.flatMap((kernel) => temporaries(readsOf(kernel)).map((place) => [place, kernel])));
  const homes = new Map<Place, Temporary>();
  const dead: Temporary[] = [];
  for (const kernel of kernels) {
    dead.push(...new Set(temporaries(readsOf(kernel)).filter((place) => lastUse.get(place) === kernel)));
    for (const output of temporaries(writesOf(kernel))) {
      if (homes.has(output)) continue;
      const index = dead.findLastIndex(
        (old) => sameNumbers(old.shape, output.shape) && canOverwrite(kernel, old, output),
      );
      homes.set(output, index < 0 ? output : homes.get(dead.splice(index, 1)[0])!);
    }
  }
  return moved(kernels, homes);
}

/** As `plan`, but each temporary keeps a place of its own, for an engine that reorders the kernels. */
export function planUnshared(graph: Graph, options: PlanOptions): Kernel[] {
  const { jobs, results } = listJobs(graph, options);
  const places = new Map([...results].map(([name, source]) => [name, source.place as Temporary]));
  return assignVariables(fuse(jobs, new Set(results.values())), places);
}

/** The kernels that run a graph, in order, with all memory decided. */
export function plan(graph: Graph, options: PlanOptions): Kernel[] {
  return shareTemporaries(planUnshared(graph, options));
}
