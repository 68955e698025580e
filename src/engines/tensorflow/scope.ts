import { bytesOf } from "../../core/saved.js";
import type { Shape } from "../../graph/graph.js";
import { Type } from "./schema.js";

/** Every operation that the engine uses, with the name of its output. All are in TensorFlow 2.9 and later. */
const outputNames = {
  Abs: "y",
  AddV2: "z",
  AssignVariableOp: "",
  Bitcast: "output",
  BitwiseXor: "z",
  BroadcastTo: "output",
  Case: "output",
  Cast: "y",
  ConcatV2: "output",
  Const: "output",
  Cos: "y",
  Exp: "y",
  Fill: "output",
  FloorMod: "z",
  GatherV2: "output",
  Greater: "z",
  GreaterEqual: "z",
  Identity: "output",
  Less: "z",
  Log: "y",
  Max: "output",
  Maximum: "z",
  Minimum: "z",
  Mul: "z",
  Neg: "y",
  NoOp: "",
  Placeholder: "output",
  Range: "output",
  ReadVariableOp: "value",
  RealDiv: "z",
  Reshape: "output",
  ResourceGather: "output",
  ResourceStridedSliceAssign: "",
  RightShift: "z",
  SelectV2: "output",
  Size: "output",
  Slice: "output",
  Split: "output",
  SplitV: "output",
  Sqrt: "y",
  StatefulPartitionedCall: "output",
  Sub: "z",
  Sum: "output",
  Tanh: "y",
  Transpose: "y",
  Unpack: "output",
  VarHandleOp: "resource",
  While: "output",
  XlaDotV2: "output",
};

export type OperationName = keyof typeof outputNames;

/** A number is a `Type`. An object is an `Attribute` of schema.ts. */
type Attributes = Record<string, Type | boolean | object>;

/** Names an output, as `node:0` in the main graph and `node:output:0` in a function, or an argument. */
export type Value = string;

export const host = "/device:CPU:0";

/** As an input, makes an operation wait for the one that gives `value`. */
export function after(value: Value): Value {
  return `^${nodeName(value)}`;
}

export function nthOutput(value: Value, index: number): Value {
  return value.replace(/\d+$/, String(index));
}

export function shapeMessage(shape: Shape): object {
  return { extents: shape.map((size) => ({ size })) };
}

export function typeList(types: readonly Type[]): object {
  return { list: { types } };
}

function nodeName(value: Value): string {
  return value.split(":")[0];
}

/** The nodes of the main graph, or of one function. */
export class Scope {
  readonly nodes: object[] = [];

  constructor(
    readonly kind: "graph" | "function",
    /** Where its nodes run, unless they say otherwise. */
    readonly device = "",
  ) {}

  add(op: OperationName, inputs: readonly Value[], given: Attributes = {}, device = this.device): Value {
    const name = `${op}_${this.nodes.length}`;
    const attributes = Object.entries(given).map(([key, value]) => [
      key,
      typeof value === "number" ? { type: value } : typeof value === "boolean" ? { flag: value } : value,
    ]);
    this.nodes.push({ name, op, inputs, device, attributes: Object.fromEntries(attributes) });
    return this.kind === "graph" ? `${name}:0` : `${name}:${outputNames[op]}:0`;
  }

  constant(values: Float32Array | Int32Array | Uint32Array, shape: Shape): Value {
    const type =
      values instanceof Float32Array ? Type.float32 : values instanceof Int32Array ? Type.int32 : Type.uint32;
    const content = bytesOf(values);
    return this.add("Const", [], { dtype: type, value: { tensor: { type, shape: shapeMessage(shape), content } } });
  }

  integer(value: number): Value {
    return this.constant(Int32Array.of(value), []);
  }

  integers(values: readonly number[]): Value {
    return this.constant(Int32Array.from(values), [values.length]);
  }

  /** Joins float32 values. */
  concat(values: readonly Value[], axis: number): Value {
    if (values.length === 0) return this.constant(new Float32Array(0), [0]);
    if (values.length === 1) return values[0];
    return this.add("ConcatV2", [...values, this.integer(axis)], { T: Type.float32, N: { integer: values.length } });
  }

  /** These nodes as a function. `effect` is run even though no result needs it. */
  toFunction(name: string, { inputs, results = [], effect, attributes }: FunctionParts): object {
    const effects = effect === undefined ? {} : { effect: nodeName(effect) };
    const signature = {
      name,
      inputs: Object.entries(inputs).map(([input, type]) => ({ name: input, type })),
      outputs: results.map(([, type], index) => ({ name: `result${index}`, type })),
      effects: Object.keys(effects),
      isStateful: true,
    };
    const named = Object.fromEntries(results.map(([value], index) => [`result${index}`, value]));
    return { signature, nodes: this.nodes, results: named, effects, attributes };
  }
}

interface FunctionParts {
  readonly inputs: Record<string, Type>;
  readonly results?: readonly (readonly [Value, Type])[];
  readonly effect?: Value;
  readonly attributes?: Record<string, object>;
}
