// The ONNX operators that make, pick or rearrange values, and compute nothing.
import { clamp } from "../core/numbers.js";
import { sizeOf } from "../graph/graph.js";
import type { Call, Operator } from "./onnx-call.js";
import { dataTypes } from "./onnx-schema.js";
import { lengthOf, mostRowLength, readTensor, reshaped, showShape, stored, typeName } from "./onnx-values.js";
import type { Stored, Value } from "./onnx-values.js";

function range(start: number, end: number, step = 1): number[] {
  return Array.from({ length: Math.max(0, Math.ceil((end - start) / step)) }, (_, at) => start + at * step);
}

function fromEnd(index: number, length: number): number {
  return index < 0 ? index + length : index;
}

export function transposed({ dims, values }: Stored): Stored {
  if (dims.length !== 2) throw new Error(`it transposes ${showShape(dims)}, which is not a matrix`);
  const [rows, columns] = dims;
  const result = new Float32Array(values.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) result[column * rows + row] = values[row * columns + column];
  }
  return { dims: [columns, rows], values: result };
}

function slice(call: Call): Value {
  const [starts = [], ends = []] = [call.numbers("starts", 1), call.numbers("ends", 2)];
  const { dims } = call.input();
  return (call.numbers("axes", 3) ?? range(0, starts.length)).reduce((value, axis, at) => {
    const step = call.numbers("steps", 4)?.[at] ?? 1;
    if (step === 0) throw new Error("its step is 0");
    const length = dims[fromEnd(axis, dims.length)];
    if (!(length <= mostRowLength)) throw new Error(`it slices ${showShape(dims)} along axis ${axis}`);
    const [least, most] = step > 0 ? [0, length] : [-1, length - 1];
    const within = (index: number): number => clamp(fromEnd(index, length), least, most);
    const indices = range(Math.max(0, within(starts[at])), within(ends[at]), step);
    if (length === 1 && indices.length === 1) return value;
    call.requireLastAxis(axis);
    return call.calculator.pick(value, indices);
  }, call.input());
}

function split(call: Call): Value[] {
  call.requireLastAxis(call.number("axis", 0));
  const { outputs } = call.node;
  const length = lengthOf(call.input());
  const sizes = call.numbers("split", 1) ?? outputs.map(() => Math.ceil(length / outputs.length));
  let start = 0;
  return sizes.map((size) =>
    call.calculator.pick(call.input(), range(start, (start = Math.min(length, start + size)))),
  );
}

function gather(call: Call): Value {
  const value = call.input();
  const { dims, values } = stored(call.inputs[1], "indices");
  const axis = fromEnd(call.number("axis", 0), value.dims.length);
  const result = value.dims.toSpliced(axis, 1, ...dims);
  if (value.dims[axis] === 1 && values.length === 1) return reshaped(value, result);
  call.requireLastAxis(axis);
  const indices = Array.from(values, (index) => fromEnd(index, lengthOf(value)));
  return reshaped(call.calculator.pick(value, indices), result);
}

/** PyTorch writes `x[:, indices]` as this, between two transposes. */
function gatherFromColumn(call: Call): Value {
  const [column, indices] = [call.input(), stored(call.inputs[1], "indices")];
  const [length, ...ones] = column.dims;
  if (sizeOf(ones) !== 1 || indices.dims.at(-1) !== 1 || call.number("batch_dims", 0)) {
    throw new Error(`it picks from ${showShape(column.dims)}, and Reins runs it only on one column`);
  }
  const places = Array.from(indices.values, (index) => fromEnd(index, length));
  return reshaped(call.calculator.pick(reshaped(column, [length]), places), [...indices.dims.slice(0, -1), ...ones]);
}

export const shapeOperators: Readonly<Record<string, Operator>> = {
  Slice: slice,
  Split: split,
  Gather: gather,
  GatherND: gatherFromColumn,
  Identity: (call) => call.input(),
  Transpose(call) {
    const value = call.input();
    const dims = call.numbers("perm")?.map((axis) => value.dims[axis]) ?? value.dims.toReversed();
    if (dims.includes(sizeOf(dims))) return reshaped(value, dims);
    const matrix = stored(value, "input");
    return call.numbers("perm")?.[0] === 0 && dims.length === 2 ? matrix : transposed(matrix);
  },
  Concat(call) {
    call.requireLastAxis(call.number("axis", 0));
    return call.calculator.concat(call.all());
  },
  Constant(call) {
    const { tensor, name = "" } = call.node.attributes?.[0] ?? {};
    if (tensor) return readTensor(tensor);
    if (!/^value_(int|float)s?$/.test(name)) throw new Error(`it holds a ${name}`);
    const numbers = name.endsWith("s") ? call.numbers(name)! : [call.number(name, 0)];
    const dims = name.endsWith("s") ? [numbers.length] : [];
    return { dims, values: name.includes("int") ? numbers : Float32Array.from(numbers) };
  },
  Cast(call) {
    const [value, type] = [call.input(), call.number("to", 0)];
    const isReal = type === dataTypes.float32 || type === dataTypes.float64;
    if ("node" in value && isReal) return value;
    if ("node" in value || !Object.values(dataTypes).includes(type)) throw new Error(`it casts to ${typeName(type)}`);
    return { ...value, values: isReal ? Float32Array.from(value.values) : Array.from(value.values, Math.trunc) };
  },
  Shape(call) {
    const values = call.input().dims.slice(call.number("start", 0), call.number("end", Infinity));
    return { dims: [values.length], values };
  },
  Reshape(call) {
    const { dims } = call.input();
    const wanted = (call.numbers("shape", 1) ?? []).map((extent, axis) => (extent === 0 ? dims[axis] : extent));
    const rest = sizeOf(dims) / sizeOf(wanted.filter((extent) => extent !== -1));
    return reshaped(
      call.input(),
      wanted.map((extent) => (extent === -1 ? rest : extent)),
    );
  },
  Flatten(call) {
    const [{ dims }, axis] = [call.input(), call.number("axis", 1)];
    return reshaped(call.input(), [sizeOf(dims.slice(0, axis)), sizeOf(dims.slice(axis))]);
  },
  Squeeze(call) {
    const { dims } = call.input();
    const axes = call.numbers("axes", 1)?.map((axis) => fromEnd(axis, dims.length));
    return reshaped(
      call.input(),
      dims.filter((extent, axis) => (axes ? !axes.includes(axis) : extent !== 1)),
    );
  },
  Unsqueeze(call) {
    const left = [...call.input().dims];
    const written = call.numbers("axes", 1) ?? [];
    const rank = left.length + written.length;
    const axes = new Set(written.map((axis) => fromEnd(axis, rank)));
    return reshaped(
      call.input(),
      range(0, rank).map((axis) => (axes.has(axis) ? 1 : left.shift()!)),
    );
  },
};
