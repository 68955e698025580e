// The values of an ONNX graph for a batch of one: arrays that the file holds, and rows computed from the observation.
import { type Node, type Shape, sizeOf } from "../graph/graph.js";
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
  6: "int32",
  7: "int64",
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
  if (length > mostRowLength) throw new Error(`a row has ${length} values, and the limit is ${mostRowLength}`);
  if (length === sizeOf(dims) && length > 0) return length;
  throw new Error(`a value has the shape ${showShape(dims)}, and Reins computes on one row at a time`);
}

export function reshaped(value: Value, dims: Shape): Value {
  const isWhole = dims.every((extent) => Number.isInteger(extent) && extent >= 0);
  if (isWhole && sizeOf(dims) === sizeOf(value.dims)) return { ...value, dims };
  throw new Error(`${showShape(value.dims)} is not ${showShape(dims)} values`);
}
