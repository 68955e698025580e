import { reductionIdentity, sizeOf } from "../../../graph/graph.js";
import type { Reduction } from "../../../graph/graph.js";
import { collapse } from "../../../graph/kernels.js";
import type { LoopKernel } from "../../../graph/kernels.js";
import type { Memory } from "../memory.js";
import { functions, literal } from "./math.js";
import { Addressing, loopBody, powerOfTwo, repeat, threads, unflatten } from "./routine.js";
import type { Routine } from "./routine.js";

/** Along a reduced axis, each thread takes about this many elements before threads combine their results. */
const elementsPerLane = 4;
/** Threads that read neighbouring floats share one 32-byte fetch. */
const floatsPerFetch = 8;
/** How many results one thread combines between two barriers. */
const fanIn = 16;

/** Leaves in lane 0's `total` the reduction over all lanes, in a fixed order. Lanes are `gap` threads apart. */
function combineLanes(fn: Reduction, total: string, lanes: number, gap: number): string {
  if (lanes === 1) return "";
  const left = Math.max(1, lanes / fanIn);
  const other = (index: number): string => `partials[thread + ${(index + 1) * left * gap}u]`;
  return /* wgsl */ `
    partials[thread] = ${total};
    workgroupBarrier();
    if (lane < ${left}u) {
      ${repeat(lanes / left - 1, (index) => `${total} = ${functions[fn](total, other(index))};`)}
    }
    workgroupBarrier();
    ${combineLanes(fn, total, left, gap)}`;
}

/** A thread for each element, or a team of threads, called lanes, for each element of a reduction's result. */
export function loopRoutine(planned: LoopKernel, memory: Memory): Routine {
  const kernel = collapse(planned);
  const { shape } = kernel;
  const addressing = new Addressing(memory);
  const indices = shape.map((_, axis) => `i${axis}`);
  const body = loopBody(kernel, indices, addressing);
  const reductions = kernel.stores.flatMap(({ reduce, ...store }, index) =>
    reduce ? [{ ...store, fn: reduce, total: `total${index}` }] : [],
  );

  if (reductions.length === 0) {
    const code = /* wgsl */ `
      let item = group * ${threads}u + thread;
      if (item < ${sizeOf(shape)}u) {
        ${unflatten("item", shape, indices)}
        ${body}
      }`;
    return { code, groups: Math.ceil(sizeOf(shape) / threads), banks: addressing.banks };
  }

  const axis = reductions[0].view.strides.indexOf(0);
  const kept = shape.toSpliced(axis, 1);
  // Neighbouring threads go along the last axis, whether or not that is the reduced one.
  const isLast = axis === shape.length - 1;
  const lanes = powerOfTwo(shape[axis] / elementsPerLane, 1, isLast ? threads : threads / floatsPerFetch);
  const items = threads / lanes;
  const each = (line: (reduction: (typeof reductions)[number]) => string): string => reductions.map(line).join("\n");
  const code = /* wgsl */ `
    let lane = ${isLast ? `thread % ${lanes}u` : `thread / ${items}u`};
    let item = group * ${items}u + ${isLast ? `thread / ${lanes}u` : `thread % ${items}u`};
    ${unflatten("item", kept, indices.toSpliced(axis, 1))}
    ${each(({ total, fn }) => `var ${total} = ${literal(reductionIdentity[fn])};`)}
    if (item < ${sizeOf(kept)}u) {
      for (var i${axis} = lane; i${axis} < ${shape[axis]}u; i${axis} += ${lanes}u) {
        ${body}
        ${each(({ total, fn, value }) => `${total} = ${functions[fn](total, `v${value}`)};`)}
      }
    }
    ${each(({ total, fn }) => combineLanes(fn, total, lanes, isLast ? 1 : items))}
    if (lane == 0u && item < ${sizeOf(kept)}u) {
      ${each(({ total, view }) => `${addressing.element(view, indices)} = ${total};`)}
    }`;
  return { code, groups: Math.ceil(sizeOf(kept) / items), banks: addressing.banks };
}
