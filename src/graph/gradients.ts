// On Node, @tensorflow/tfjs-core has the differentiation machinery but none of the rules, which come only with the far
// larger packages. These rules also prefer an operation's output to its input, so that fused kernels store less.
import * as tf from "@tensorflow/tfjs-core";
import type { KernelAttributes } from "./lowering.js";

type Tensor = tf.Tensor;

/** The gradient for one input, from the gradient `dy` of the output `y`. */
type Rule = (dy: Tensor, saved: { x: Tensor; a: Tensor; b: Tensor; y: Tensor }, attributes: KernelAttributes) => Tensor;

/** Sums a gradient over the axes along which `input` was broadcast. */
function unbroadcast(gradient: Tensor, input: Tensor): Tensor {
  const axes = tf.backend_util.getReductionAxes(input.shape, gradient.shape);
  return tf.reshape(axes.length > 0 ? tf.sum(gradient, axes, true) : gradient, input.shape);
}

function only(condition: Tensor, dy: Tensor): Tensor {
  return tf.mul(dy, tf.cast(condition, "float32"));
}

/** A reduction's output, or its gradient, stretched back to the shape of the input. */
function spread(reduced: Tensor, x: Tensor, { axis, reductionIndices }: KernelAttributes): Tensor {
  const axes = tf.util.parseAxisParam((axis ?? reductionIndices) as number[], x.shape);
  const shape = x.shape.map((extent, index) => (axes.includes(index) ? 1 : extent));
  return tf.add(tf.reshape(reduced, shape), tf.fill(x.shape, 0));
}

/** Tied extremes share the gradient equally. */
function extreme(reaches: (x: Tensor, y: Tensor) => Tensor): Rule {
  return (dy, { x, y }, attributes) => {
    const winners = tf.cast(reaches(x, spread(y, x, attributes)), "float32");
    const ties = tf.sum(winners, attributes.axis ?? attributes.reductionIndices ?? undefined, attributes.keepDims);
    return tf.mul(winners, spread(tf.div(dy, ties), x, attributes));
  };
}

const rules: Record<string, Record<string, Rule>> = {
  Identity: { x: (dy) => dy },
  Cast: { x: (dy) => dy },
  Neg: { x: (dy) => tf.neg(dy) },
  Abs: { x: (dy, { x }) => tf.sub(only(tf.greater(x, 0), dy), only(tf.less(x, 0), dy)) },
  Exp: { x: (dy, { y }) => tf.mul(dy, y) },
  Log: { x: (dy, { x }) => tf.div(dy, x) },
  Sqrt: { x: (dy, { y }) => tf.div(dy, tf.mul(y, 2)) },
  Rsqrt: { x: (dy, { y }) => tf.mul(dy, tf.mul(tf.mul(tf.square(y), y), -0.5)) },
  Square: { x: (dy, { x }) => tf.mul(tf.mul(dy, 2), x) },
  Tanh: { x: (dy, { y }) => tf.mul(dy, tf.sub(1, tf.square(y))) },
  Sigmoid: { x: (dy, { y }) => tf.mul(dy, tf.mul(y, tf.sub(1, y))) },
  Softplus: { x: (dy, { x }) => tf.mul(dy, tf.sigmoid(x)) },
  Relu: { x: (dy, { y }) => only(tf.greater(y, 0), dy) },
  ClipByValue: {
    x: (dy, { x }, { clipValueMin, clipValueMax }) =>
      only(tf.greaterEqual(x, clipValueMin), only(tf.lessEqual(x, clipValueMax), dy)),
  },
  Add: { a: (dy) => dy, b: (dy) => dy },
  Sub: { a: (dy) => dy, b: (dy) => tf.neg(dy) },
  Multiply: { a: (dy, { b }) => tf.mul(dy, b), b: (dy, { a }) => tf.mul(dy, a) },
  RealDiv: { a: (dy, { b }) => tf.div(dy, b), b: (dy, { b, y }) => tf.neg(tf.div(tf.mul(dy, y), b)) },
  Maximum: { a: (dy, { a, b }) => only(tf.greaterEqual(a, b), dy), b: (dy, { a, b }) => only(tf.less(a, b), dy) },
  Minimum: { a: (dy, { a, b }) => only(tf.lessEqual(a, b), dy), b: (dy, { a, b }) => only(tf.greater(a, b), dy) },
  Sum: { x: (dy, { x }, attributes) => spread(dy, x, attributes) },
  Mean: { x: (dy, { x }, attributes) => spread(tf.div(dy, x.size / dy.size), x, attributes) },
  Max: { x: extreme(tf.greaterEqual) },
  Min: { x: extreme(tf.lessEqual) },
  Reshape: { x: (dy, { x }) => tf.reshape(dy, x.shape) },
  Transpose: { x: (dy, _, { perm }) => tf.transpose(dy, tf.backend_util.getUndoAxesPermutation(perm)) },
  BatchMatMul: {
    a: (dy, { b }, { transposeA, transposeB }) =>
      transposeA ? tf.matMul(b, dy, transposeB, true) : tf.matMul(dy, b, false, !transposeB),
    b: (dy, { a }, { transposeA, transposeB }) =>
      transposeB ? tf.matMul(dy, a, true, transposeA) : tf.matMul(a, dy, !transposeA, false),
  },
};

for (const [kernelName, byInput] of Object.entries(rules)) {
  const names = Object.keys(byInput);
  // Saving a tensor copies it with these two kernels, so they can save nothing themselves.
  const saves = kernelName !== "Identity" && kernelName !== "Cast";
  tf.registerGradient({
    kernelName,
    inputsToSave: saves ? names : [],
    outputsToSave: [saves],
    gradFunc: (dy, saved, attributes) => {
      const tensors = { x: saved[0], a: saved[0], b: saved[1], y: saved[names.length] };
      const gradientFor = (name: string, index: number) => (): Tensor => {
        const gradient = byInput[name](dy as Tensor, tensors, attributes as unknown as KernelAttributes);
        return saves ? unbroadcast(gradient, saved[index]) : gradient;
      };
      return Object.fromEntries(names.map((name, index) => [name, gradientFor(name, index)]));
    },
  });
}

tf.registerGradient({
  kernelName: "Concat",
  saveAllInputs: true,
  gradFunc: (dy, inputs, attributes) => {
    const [axis] = tf.util.parseAxisParam(attributes.axis as number, inputs[0].shape);
    const extents = inputs.map((input) => input.shape[axis]);
    return Object.fromEntries(tf.split(dy as Tensor, extents, axis).map((part, index) => [index, () => part]));
  },
});

tf.registerGradient({
  kernelName: "SplitV",
  gradFunc: (dy, _, attributes) => ({ x: () => tf.concat([dy].flat(), attributes.axis as number) }),
});
