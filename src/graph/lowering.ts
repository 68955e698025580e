// How each TensorFlow.js kernel is written in the graph's few operations.
import * as tf from "@tensorflow/tfjs-core";
import type { GraphBuilder } from "./builder.js";
import { sameNumbers, sizeOf } from "./graph.js";
import type { ElementwiseFunction, Node, Reduction } from "./graph.js";

/** The attributes of all the kernels below. Each kernel reads only its own. */
export interface KernelAttributes {
  axis: number | number[] | null;
  reductionIndices: number | number[] | null;
  keepDims: boolean;
  transposeA: boolean;
  transposeB: boolean;
  clipValueMin: number;
  clipValueMax: number;
  numOrSizeSplits: number | number[];
  begin: number | number[];
  size: number | number[];
  shape: number[];
  perm: number[];
  reps: number[];
  dim: number;
  value: number;
  dtype: string;
}

type Lowering = (graph: GraphBuilder, inputs: Node[], attributes: KernelAttributes) => Node | Node[];

function same(fn: ElementwiseFunction): Lowering {
  return (graph, inputs) => graph.apply(fn, ...inputs);
}

function axesOf(axis: KernelAttributes["axis"], x: Node): number[] {
  return tf.util.parseAxisParam(axis as number[], [...x.shape]);
}

function reduce(graph: GraphBuilder, fn: Reduction, x: Node, attributes: KernelAttributes): Node {
  const axes = axesOf(attributes.axis ?? attributes.reductionIndices, x);
  const reduced = axes.reduceRight((node, axis) => graph.reduce(fn, node, axis), x);
  const kept = x.shape.filter((_, axis) => !axes.includes(axis));
  return attributes.keepDims ? reduced : graph.reshape(reduced, kept);
}

function asTensorInfo(x: Node): tf.Tensor {
  return { shape: [...x.shape], rank: x.shape.length } as tf.Tensor;
}

export const lowerings: Record<string, Lowering> = {
  Neg: same("neg"),
  Abs: same("abs"),
  Exp: same("exp"),
  Log: same("log"),
  Sqrt: same("sqrt"),
  Tanh: same("tanh"),
  Cos: same("cos"),
  Add: same("add"),
  Sub: same("sub"),
  Multiply: same("mul"),
  RealDiv: same("div"),
  Maximum: same("max"),
  Minimum: same("min"),
  Greater: same("greater"),
  GreaterEqual: same("greaterEqual"),
  Select: same("select"),
  Less: (graph, [a, b]) => graph.apply("greater", b, a),
  LessEqual: (graph, [a, b]) => graph.apply("greaterEqual", b, a),
  Square: (graph, [x]) => graph.apply("mul", x, x),
  Rsqrt: (graph, [x]) => graph.apply("div", 1, graph.apply("sqrt", x)),
  Relu: (graph, [x]) => graph.apply("max", x, 0),
  Sigmoid: (graph, [x]) => graph.apply("div", 1, graph.apply("add", graph.apply("exp", graph.apply("neg", x)), 1)),
  Softplus: (graph, [x]) => {
    const tail = graph.apply("exp", graph.apply("neg", graph.apply("abs", x)));
    return graph.apply("add", graph.apply("max", x, 0), graph.apply("log", graph.apply("add", tail, 1)));
  },
  ClipByValue: (graph, [x], { clipValueMin, clipValueMax }) =>
    graph.apply("min", graph.apply("max", x, clipValueMin), clipValueMax),

  Sum: (graph, [x], attributes) => reduce(graph, "add", x, attributes),
  Max: (graph, [x], attributes) => reduce(graph, "max", x, attributes),
  Min: (graph, [x], attributes) => graph.apply("neg", reduce(graph, "max", graph.apply("neg", x), attributes)),
  Mean: (graph, [x], attributes) => {
    const sums = reduce(graph, "add", x, attributes);
    return graph.apply("div", sums, sizeOf(x.shape) / sizeOf(sums.shape));
  },
  BatchMatMul: (graph, [a, b], { transposeA, transposeB }) =>
    graph.matmul(transposeA ? graph.transpose(a) : a, transposeB ? graph.transpose(b) : b),

  Identity: (_, [x]) => x,
  Cast: (graph, [x], { dtype }) => {
    if (dtype === "float32") return x;
    if (dtype === "bool") return graph.apply("select", x, 1, 0);
    throw new Error(`A traced graph holds float32 and bool, not ${dtype}`);
  },
  Fill: (graph, _, { value, shape }) => graph.broadcast(graph.literal(value), shape),
  ZerosLike: (graph, [x]) => graph.broadcast(graph.literal(0), x.shape),
  Reshape: (graph, [x], { shape }) => graph.reshape(x, tf.util.inferFromImplicitShape(shape, sizeOf(x.shape))),
  Concat: (graph, inputs, { axis }) => graph.concat(inputs, axesOf(axis, inputs[0])[0]),
  Tile: (graph, [x], { reps }) =>
    reps.reduce((node, times, axis) => {
      if (node.shape[axis] === 1) return graph.broadcast(node, node.shape.with(axis, times));
      return graph.concat(Array<Node>(times).fill(node), axis);
    }, x),
  Slice: (graph, [x], { begin, size }) => {
    const [starts, extents] = tf.slice_util.parseSliceParams(asTensorInfo(x), begin, size);
    return starts.reduce((node, start, axis) => graph.slice(node, axis, start, extents[axis]), x);
  },
  SplitV: (graph, [x], attributes) => {
    const [axis] = axesOf(attributes.axis, x);
    let end = 0;
    return tf.backend_util
      .prepareSplitSize(asTensorInfo(x), attributes.numOrSizeSplits, axis)
      .map((extent) => graph.slice(x, axis, (end += extent) - extent, extent));
  },
  Transpose: (graph, [x], { perm }) => {
    const rank = perm.length;
    if (sameNumbers(perm, [...perm.slice(2).keys(), rank - 1, rank - 2])) return graph.transpose(x);
    throw new Error(`A traced graph can swap the last two axes, not reorder them as [${perm.join(", ")}]`);
  },
};
