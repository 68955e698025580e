// The values of an ONNX graph for a batch of one: arrays that the file holds, and rows computed from the observation.
import { GraphBuilder } from "../graph/builder.js";
import { elementwiseFunctions, sizeOf } from "../graph/graph.js";
import type { ElementwiseFunction, Node, Shape } from "../graph/graph.js";
import { dataTypes } from "./onnx-schema.js";
import type { OnnxTensor } from "./onnx-schema.js";

export interface Stored {
  readonly dims: Shape;
  /** Whole numbers, such as sizes and indices, are a plain list. */
  readonly values: Float32Array | readonly number[];
}

/** `node` holds its values as one row. To be computed on, only its last axis may be longer than 1. */
export interface Row {
  readonly dims: Shape;
  readonly node: Node;
}

export type Value = Stored | Row;

export const mostRowLength = 2 ** 16;

const otherTypes: Readonly<Record<number, string>> = {
  2: "uint8",
  3: "int8",
  9: "bool",
  10: "float16",
  16: "bfloat16",
};

export function typeName(dataType: number): string {
  return otherTypes[dataType] ?? `ONNX type ${dataType}`;
}

export function showShape(dims: Shape): string {
  return `[${dims.join(", ")}]`;
}

function valuesOf({ name, dataType, rawData, floats = [], doubles = [], int32s = [], int64s = [] }: OnnxTensor) {
  // A copy, since the file's bytes are not aligned.
  const raw = rawData?.length ? new Uint8Array(rawData).buffer : undefined;
  if (dataType === dataTypes.float32) return raw ? new Float32Array(raw) : Float32Array.from(floats);
  if (dataType === dataTypes.float64) return Float32Array.from(raw ? new Float64Array(raw) : doubles);
  if (dataType === dataTypes.int32) return raw ? [...new Int32Array(raw)] : int32s;
  if (dataType === dataTypes.int64) return raw ? Array.from(new BigInt64Array(raw), Number) : int64s;
  throw new Error(`"${name}" holds ${typeName(dataType)}, and Reins runs float32`);
}

export function readTensor(tensor: OnnxTensor): Stored {
  const { name, dims } = tensor;
  const values = valuesOf(tensor);
  if (values.length === sizeOf(dims) && dims.every((extent) => extent >= 0)) return { dims, values };
  throw new Error(`"${name}" has ${values.length} values for the shape ${showShape(dims)}`);
}

export function stored(value: Value | undefined, what: string): Stored {
  if (value && "values" in value) return value;
  throw new Error(`its ${what} must be fixed, and is ${value ? "computed from the observation" : "missing"}`);
}

/** The length of a value that is one row. */
export function lengthOf({ dims }: Value): number {
  const length = dims.at(-1) ?? 1;
  if (length === sizeOf(dims) && length > 0) return length;
  throw new Error(`a value has the shape ${showShape(dims)}, and Reins computes on one row at a time`);
}

export function reshaped(value: Value, dims: Shape): Value {
  if (sizeOf(dims) !== sizeOf(value.dims)) throw new Error(`${showShape(value.dims)} is not ${showShape(dims)} values`);
  return { ...value, dims };
}

function withLength(dims: Shape, length: number): Shape {
  return [...dims.slice(0, -1), length];
}

/** Computes on values: at once on stored ones, and otherwise by adding to the policy's graph. */
export class Calculator {
  readonly weights = new Map<string, Float32Array>();
  readonly observation: Row;
  readonly #builder = new GraphBuilder();

  constructor(dims: Shape) {
    this.observation = { dims, node: this.#builder.variable("observation", [1, sizeOf(dims)]) };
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

  sum(value: Value): Value {
    if (!("node" in value)) throw new Error("it sums a fixed array");
    lengthOf(value);
    return { dims: withLength(value.dims, 1), node: this.#builder.reduce("add", value.node, 1) };
  }

  pick(value: Value, indices: readonly number[]): Value {
    const length = lengthOf(value);
    if (indices.length === 0 || !indices.every((index) => index >= 0 && index < length)) {
      throw new Error(`it picks nothing, or reaches outside ${length} values`);
    }
    const dims = withLength(value.dims, indices.length);
    if ("values" in value)
      return {
        dims,
        values: like(
          value,
          indices.map((index) => value.values[index]),
        ),
      };
    const runs: [start: number, extent: number][] = [];
    for (const index of indices) {
      const run = runs.at(-1);
      if (run && run[0] + run[1] === index) run[1]++;
      else runs.push([index, 1]);
    }
    const slices = runs.map((run) => this.#builder.slice(value.node, 1, ...run));
    return { dims, node: this.#builder.concat(slices, 1) };
  }

  concat(parts: readonly Value[]): Value {
    const length = parts.reduce((sum, part) => sum + lengthOf(part), 0);
    if (length > mostRowLength) throw new Error(`it makes a row of ${length} values; the limit is ${mostRowLength}`);
    const dims = withLength(parts[0].dims, length);
    if (parts.every((part) => "values" in part)) {
      return {
        dims,
        values: like(
          parts[0],
          parts.flatMap(({ values }) => [...values]),
        ),
      };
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
    const name = `weight.${this.weights.size}`;
    this.weights.set(name, values instanceof Float32Array ? values : Float32Array.from(values));
    return this.#builder.variable(name, shape);
  }
}

function like({ values }: Stored, numbers: number[]): Stored["values"] {
  return Array.isArray(values) ? numbers : Float32Array.from(numbers);
}
