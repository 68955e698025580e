// A fusion plan: a graph as an ordered list of kernels over strided arrays. Engines generate code from it.
import type { ElementwiseFunction, Reduction, Shape } from "./graph.js";

/** Where an array lives. Places are compared by identity. */
export type Place =
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "constant"; readonly values: Float32Array }
  | { readonly kind: "temporary"; readonly shape: Shape };

/** Maps a kernel's index to an element: `offset + Σ index[axis] * strides[axis]`. */
export interface Layout {
  readonly offset: number;
  readonly strides: readonly number[];
}

export interface View extends Layout {
  readonly place: Place;
}

/** One number per index of a loop. `operands` are earlier entries of the same loop's `values`. */
export type Value =
  | { readonly kind: "load"; readonly view: View }
  | { readonly kind: "literal"; readonly value: number }
  | { readonly kind: "noise"; readonly stream: number; readonly layout: Layout }
  | { readonly kind: "apply"; readonly fn: ElementwiseFunction; readonly operands: readonly number[] };

export interface Store {
  readonly value: number;
  readonly view: View;
  /** Combines the values along the axis on which `view` has stride 0. A loop has at most one such axis. */
  readonly reduce?: Reduction;
}

/** At each index all loads come before all stores, so a store may replace a load with the same view. */
export interface LoopKernel {
  readonly kind: "loop";
  readonly shape: Shape;
  readonly values: readonly Value[];
  readonly stores: readonly Store[];
}

/** `shape` is [batch, rows, columns, depth], and each view has a stride for all four. */
export interface MatmulKernel {
  readonly kind: "matmul";
  readonly shape: Shape;
  readonly a: View;
  readonly b: View;
  readonly out: View;
}

/** `shape` is [rows, width, table rows], and `draw` numbers the rows for their noise. */
export interface SampleKernel {
  readonly kind: "sample";
  readonly shape: Shape;
  readonly stream: number | undefined;
  readonly draw: Layout;
  readonly table: View;
  /** With a stream, how many rows to draw from. With none, each row's index. */
  readonly picks: View;
  readonly out: View;
}

export type Kernel = LoopKernel | MatmulKernel | SampleKernel;

export function contiguous(shape: Shape): Layout {
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((size, extent) => size * extent, 1));
  return { offset: 0, strides };
}

/** Whether two layouts pick the same elements. An axis of size 1 may have any stride. */
export function sameLayout(a: Layout, b: Layout, shape: Shape): boolean {
  return a.offset === b.offset && shape.every((extent, axis) => extent === 1 || a.strides[axis] === b.strides[axis]);
}

export function readsOf(kernel: Kernel): View[] {
  if (kernel.kind === "loop") return kernel.values.flatMap((value) => (value.kind === "load" ? [value.view] : []));
  return kernel.kind === "matmul" ? [kernel.a, kernel.b] : [kernel.table, kernel.picks];
}

export function writesOf(kernel: Kernel): View[] {
  return kernel.kind === "loop" ? kernel.stores.map((store) => store.view) : [kernel.out];
}

/** The same kernel over another index space, with `change` applied to every view and noise layout. */
export function remap<K extends Kernel>(kernel: K, shape: Shape, change: (layout: Layout | View) => Partial<View>): K {
  const next = <L extends Layout>(layout: L): L => ({ ...layout, ...change(layout) });
  switch (kernel.kind) {
    case "matmul":
      return { ...kernel, shape, a: next(kernel.a), b: next(kernel.b), out: next(kernel.out) };
    case "sample": {
      const { draw, table, picks, out } = kernel;
      return { ...kernel, shape, draw: next(draw), table: next(table), picks: next(picks), out: next(out) };
    }
    case "loop": {
      const values = kernel.values.map((value) => {
        if (value.kind === "load") return { ...value, view: next(value.view) };
        return value.kind === "noise" ? { ...value, layout: next(value.layout) } : value;
      });
      return { ...kernel, shape, values, stores: kernel.stores.map((store) => ({ ...store, view: next(store.view) })) };
    }
  }
}

/** The same loop with axes of size 1 dropped, and neighbouring axes joined wherever every layout allows. */
export function collapse(kernel: LoopKernel): LoopKernel {
  const noise = kernel.values.flatMap((value) => (value.kind === "noise" ? [value.layout] : []));
  const layouts = [...readsOf(kernel), ...writesOf(kernel), ...noise];
  const axes: { extent: number; innermost: number }[] = [];
  for (const [axis, extent] of kernel.shape.entries()) {
    if (extent === 1) continue;
    const outer = axes.at(-1);
    const joins = outer && layouts.every(({ strides }) => strides[outer.innermost] === strides[axis] * extent);
    if (joins) Object.assign(outer, { extent: outer.extent * extent, innermost: axis });
    else axes.push({ extent, innermost: axis });
  }
  if (axes.length === 0) return remap(kernel, [1], () => ({ strides: [1] }));
  const shape = axes.map(({ extent }) => extent);
  return remap(kernel, shape, ({ strides }) => ({ strides: axes.map(({ innermost }) => strides[innermost]) }));
}
