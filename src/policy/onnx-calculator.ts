import { GraphBuilder } from "../graph/builder.js";
import { elementwiseFunctions, sizeOf } from "../graph/graph.js";
import type { ElementwiseFunction, Node, Reduction, Shape } from "../graph/graph.js";
import { lengthOf, mostRowLength, type Row, showShape, type Stored, type Value } from "./onnx-values.js";

/** In units of a stored value, by the time and memory that each takes. */
const costs = { computedValue: 8, slice: 1024 };

function withLength(dims: Shape, length: number): Shape {
  return [...dims.slice(0, -1), length];
}

/** Computes on values: at once on stored ones, and otherwise by adding to the policy's graph. */
export class Calculator {
  readonly weights = new Map<string, Float32Array>();
  readonly observation: Row;
  readonly #builder = new GraphBuilder();
  #allowance: number;

  /** `storedValues` is how many the file holds. A few bytes can ask for gigabytes, so work is kept in proportion. */
  constructor(dims: Shape, storedValues: number) {
    this.#allowance = 2 ** 24 + 4 * storedValues;
    this.observation = { dims, node: this.#builder.variable("observation", [1, sizeOf(dims)]) };
  }

  spend(values: number): void {
    if ((this.#allowance -= values) < 0) throw new Error("it grows far larger than the weights that it holds");
  }

  apply(fn: ElementwiseFunction, ...operands: (Value | number)[]): Value {
    const values = operands.map((it) => (typeof it === "number" ? { dims: [], values: Float32Array.of(it) } : it));
    const length = Math.max(...values.map(lengthOf));
    const misfit = values.find((value) => ![1, length].includes(lengthOf(value)));
    if (misfit) throw new Error(`it combines ${length} values with ${lengthOf(misfit)}`);
    const rank = Math.max(...values.map(({ dims }) => dims.length));
    const dims = Array.from({ length: rank }, (_, axis) => (axis === rank - 1 ? length : 1));
    if (!values.every((value) => "values" in value)) {
      return { dims, node: this.#builder.apply(fn, ...values.map((value) => this.#node(value))) };
    }
    this.spend(length * costs.computedValue);
    const evaluate: (...numbers: number[]) => number = elementwiseFunctions[fn];
    const results = Array.from({ length }, (_, at) =>
      evaluate(...values.map(({ values }) => values[at % values.length])),
    );
    return { dims, values: Array.isArray(values[0].values) ? results.map(Math.trunc) : Float32Array.from(results) };
  }

  matmul(row: Value, matrix: Stored): Row {
    if (!("node" in row) || matrix.dims.length !== 2 || matrix.dims[0] !== lengthOf(row) || matrix.dims[1] === 0) {
      throw new Error(`it multiplies ${showShape(row.dims)} by ${showShape(matrix.dims)}, not a row by its weights`);
    }
    const node = this.#builder.matmul(row.node, this.#weight(matrix, matrix.dims));
    return { dims: withLength(row.dims, matrix.dims[1]), node };
  }

  reduce(fn: Reduction, value: Value): Value {
    if (!("node" in value)) throw new Error("it reduces a fixed array");
    lengthOf(value);
    return { dims: withLength(value.dims, 1), node: this.#builder.reduce(fn, value.node, 1) };
  }

  pick(value: Value, indices: readonly number[]): Value {
    const length = lengthOf(value);
    if (indices.length === 0 || !indices.every((index) => index >= 0 && index < length)) {
      throw new Error(`it picks nothing, or reaches outside ${length} values`);
    }
    const dims = withLength(value.dims, indices.length);
    if ("values" in value) {
      const picked = indices.map((index) => value.values[index]);
      return { dims, values: like(value, picked) };
    }
    const runs: [start: number, extent: number][] = [];
    for (const index of indices) {
      const run = runs.at(-1);
      if (run && run[0] + run[1] === index) run[1]++;
      else runs.push([index, 1]);
    }
    this.spend(runs.length * costs.slice);
    const slices = runs.map((run) => this.#builder.slice(value.node, 1, ...run));
    return { dims, node: this.#builder.concat(slices, 1) };
  }

  concat(parts: readonly Value[]): Value {
    const length = parts.reduce((sum, part) => sum + lengthOf(part), 0);
    if (length > mostRowLength) throw new Error(`it makes a row of ${length} values; the limit is ${mostRowLength}`);
    const dims = withLength(parts[0].dims, length);
    if (parts.every((part) => "values" in part)) {
      const joined = parts.flatMap(({ values }) => [...values]);
      return { dims, values: like(parts[0], joined) };
    }
    // Other runtimes take a batch, so a fixed part must have as many rows as the observation.
    const zero = this.#builder.apply("mul", this.#builder.slice(this.observation.node, 1, 0, 1), 0);
    const nodes = parts.map((part) =>
      "node" in part ? part.node : this.#builder.apply("add", zero, this.#node(part)),
    );
    return { dims, node: this.#builder.concat(nodes, 1) };
  }

  #node(value: Value): Node {
    if ("node" in value) return value.node;
    const { length } = value.values;
    return length === 1 ? this.#builder.literal(value.values[0]) : this.#weight(value, [1, length]);
  }

  #weight({ values }: Stored, shape: Shape): Node {
    this.spend(values.length);
    const name = `weight.${this.weights.size}`;
    this.weights.set(name, values instanceof Float32Array ? values : Float32Array.from(values));
    return this.#builder.variable(name, shape);
  }
}

function like({ values }: Stored, numbers: number[]): Stored["values"] {
  return Array.isArray(values) ? numbers : Float32Array.from(numbers);
}
