import type { Calculator } from "./onnx-calculator.js";
import type { OnnxAttribute, OnnxNode } from "./onnx-schema.js";
import { showShape, stored, type Value } from "./onnx-values.js";

/** One use of an operator. Later versions of ONNX made inputs of many attributes, and this reads either. */
export class Call {
  constructor(
    readonly node: OnnxNode,
    /** Undefined where an optional input is left out. */
    readonly inputs: readonly (Value | undefined)[],
    readonly calculator: Calculator,
  ) {}

  input(position = 0): Value {
    const value = this.inputs[position];
    if (!value) throw new Error(`it lacks input ${position + 1}`);
    return value;
  }

  all(): Value[] {
    return [this.input(), ...this.inputs.slice(1).map((_, at) => this.input(at + 1))];
  }

  attribute(name: string): OnnxAttribute | undefined {
    return this.node.attributes?.find((attribute) => attribute.name === name);
  }

  /** The input at `position`, or else the attribute. */
  numbers(name: string, position = -1): number[] | undefined {
    if (this.inputs[position]) return [...stored(this.inputs[position], name).values];
    const attribute = this.attribute(name);
    if (!attribute) return undefined;
    const { real, integer, reals = [], integers = [] } = attribute;
    return [real ?? integer ?? [], reals, integers].flat();
  }

  number(name: string, otherwise: number, position?: number): number {
    // Some writers leave out a value of zero.
    const [value = 0, ...more] = this.numbers(name, position) ?? [otherwise];
    if (more.length > 0) throw new Error(`its ${name} has ${more.length + 1} values, where ONNX allows one`);
    return value;
  }

  /** Refuses any axis of the first input but its last. */
  requireLastAxis(...axes: number[]): void {
    const { dims } = this.input();
    if (axes.length === 1 && [-1, dims.length - 1].includes(axes[0])) return;
    throw new Error(`it works on axes ${showShape(axes)} of ${showShape(dims)}, and Reins runs it only on the last`);
  }
}

export type Operator = (call: Call) => Value | Value[];
