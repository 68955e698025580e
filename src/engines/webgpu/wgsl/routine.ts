// What the code of every kind of task is made from.
import type { Shape } from "../../../graph/graph.js";
import type { Layout, LoopKernel, Place, Value, View } from "../../../graph/kernels.js";
import { tooLarge } from "../memory.js";
import type { Memory, Page } from "../memory.js";
import { functions, literal } from "./math.js";

/** Threads in a workgroup: the most that WebGPU promises. */
export const threads = 256;

/** The body of a function that each `thread` of each `group`, from 0 to `groups` - 1, runs once. */
export interface Routine {
  readonly code: string;
  readonly groups: number;
  readonly banks: ReadonlySet<number>;
  /** How many vectors of the workgroup's `tiles` it uses. */
  readonly tileVectors?: number;
}

/** Turns views into code, and notes which banks that code needs. */
export class Addressing {
  readonly banks = new Set<number>();

  constructor(readonly memory: Memory) {}

  /** The element at `indices`, one expression for each axis. */
  element(view: View, indices: readonly string[]): string {
    const [page, ...more] = this.memory.pagesOf(view.place);
    if (more.length > 0) throw tooLarge(more.at(-1)!.first + more.at(-1)!.length, page.length);
    return this.inPage(page, position(view, indices));
  }

  inPage({ bank, address }: Page, index: string): string {
    this.banks.add(bank);
    return `bank${bank}[${address}u + ${index}]`;
  }
}

export function position({ offset, strides }: Layout, indices: readonly string[]): string {
  const terms = indices.flatMap((index, axis) => (strides[axis] === 0 ? [] : [`${index} * ${strides[axis]}u`]));
  return [`${offset}u`, ...terms].join(" + ");
}

/** Declares `names` as the indices of element number `flat` in an array of that shape. */
export function unflatten(flat: string, shape: Shape, names: readonly string[]): string {
  let stride = 1;
  const lines = names.map(() => "");
  for (let axis = shape.length - 1; axis >= 0; stride *= shape[axis--]) {
    lines[axis] = `let ${names[axis]} = ${flat} / ${stride}u${axis > 0 ? ` % ${shape[axis]}u` : ""};`;
  }
  return lines.join("\n");
}

/** Computes a loop's values at one index as `v0`, `v1`..., then makes the stores that do not reduce. */
export function loopBody(
  { values, stores }: LoopKernel,
  indices: readonly string[],
  addressing: Addressing,
  inRegister?: { readonly place: Place; readonly code: string },
): string {
  const codeOf = (value: Value): string => {
    switch (value.kind) {
      case "load":
        return value.view.place === inRegister?.place ? inRegister.code : addressing.element(value.view, indices);
      case "literal":
        return literal(value.value);
      case "noise":
        return `noiseUniform(${value.stream}u, ${position(value.layout, indices)})`;
      case "apply":
        return functions[value.fn](...value.operands.map((operand) => `v${operand}`));
    }
  };
  const plain = stores.filter((store) => !store.reduce);
  return [
    ...values.map((value, index) => `let v${index} = ${codeOf(value)};`),
    ...plain.map(({ view, value }) => `${addressing.element(view, indices)} = v${value};`),
  ].join("\n");
}

export function repeat(count: number, line: (index: number) => string, separator = "\n"): string {
  return Array.from({ length: count }, (_, index) => line(index)).join(separator);
}

/** The least power of two that is at least `value`, kept within `least` and `most`. */
export function powerOfTwo(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, 2 ** Math.ceil(Math.log2(value))));
}
