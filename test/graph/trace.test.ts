import * as tf from "@tensorflow/tfjs-core";
import { describe, expect, it } from "vitest";
import { noiseBits, noiseKey } from "../../src/graph/noise.js";
import { plan } from "../../src/graph/plan.js";
import { noiseStream, trace } from "../../src/graph/trace.js";
import { Adam } from "../../src/learn/adam.js";
import { expectClose } from "../support/close.js";
import { plainEngine, runOnce } from "../support/learning.js";
import { runEagerly } from "../support/reference-engine.js";

const x = { name: "x", shape: [3, 4] };

describe("nothing is frozen by accident", () => {
  it.each([
    ["randomNormal", () => tf.randomNormal([2])],
    ["randomUniform", () => tf.randomUniform([2])],
    ["truncatedNormal", () => tf.truncatedNormal([2])],
    ["dropout", (state) => tf.dropout(state.read(x), 0.5)],
  ])("tf.%s is refused while tracing", (_, step) => {
    expect(() => trace({ step })).toThrow("frozen into the graph");
  });

  it("reading a value is refused while tracing", () => {
    expect(() => trace({ step: (state) => state.read(x).dataSync() })).toThrow("no value while it is being traced");
  });

  it("noise differs between runs, draws and seeds", async () => {
    const program = trace({
      step: (state) => state.write({ name: "u", shape: [2] }, tf.concat([state.uniform([1]), state.uniform([1])])),
    });
    const drawn = [];
    for (const seed of [0, 1]) {
      const session = await plainEngine(program, seed);
      for (const tick of [0, 1]) {
        await session.run(["step"], tick);
        drawn.push(...(await session.read("u")));
      }
    }
    expect(new Set(drawn).size).toBe(8);
  });
});

it("replay rows are drawn evenly", () => {
  const counts = Array(101).fill(0);
  const stream = noiseStream("all", 0);
  for (let tick = 0; tick < 400; tick++)
    for (let row = 0; row < 256; row++) counts[noiseBits(noiseKey(0, tick), stream, row) % 101]++;
  const expected = (400 * 256) / 101;
  // The 0.1% and 99.9% points of chi-squared with 100 degrees of freedom.
  const chiSquared = counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
  expect(chiSquared).toBeGreaterThan(61.9);
  expect(chiSquared).toBeLessThan(149.4);
});

it("a value of the wrong shape cannot be written to a variable", () => {
  expect(() => trace({ step: (state) => state.write(x, tf.zeros([3])) })).toThrow('"x" has shape [3, 4], not [3]');
});

it("tracing leaves the caller's own backend in place", () => {
  trace({ step: (state) => state.write(x, tf.neg(state.read(x))) });
  expect(tf.add(1, 2).dataSync()[0]).toBe(3);
});

it("an optimiser's step on an array is one loop, in place", () => {
  const step = (state) =>
    void new Adam("only", [x], { learningRate: 0.1 }).minimize(state, ([weights]) => tf.sum(tf.square(weights)));
  const kernels = plan(trace({ step }).graphs.get("step"), { transposedRightOperand: true });
  const large = kernels.filter(({ shape }) => tf.util.sizeFromShape(shape) > 1);
  expect(large.map(({ stores }) => stores.map(({ view }) => view.place.name))).toEqual([
    ["adam.x.mean", "adam.x.square", "x"],
  ]);
});

const other = () => tf.tensor2d([[0.3, -0.6, 0.9, 1.2]]);
const positive = (value) => tf.add(tf.square(value), 0.5);
const differentiable = {
  ...Object.fromEntries(["neg", "abs", "exp", "tanh", "sigmoid", "softplus", "relu"].map((name) => [name, tf[name]])),
  ...Object.fromEntries(["log", "sqrt", "rsqrt"].map((name) => [name, (value) => tf[name](positive(value))])),
  ...Object.fromEntries(
    ["add", "sub", "mul", "div", "maximum", "minimum"].flatMap((name) => [
      [`${name}, left`, (value) => tf[name](value, other())],
      [`${name}, right and broadcast`, (value) => tf[name](other(), positive(tf.reshape(value, [12, 1])))],
    ]),
  ),
  ...Object.fromEntries(
    ["sum", "mean", "max", "min"].flatMap((name) => [
      [`${name} of rows`, (value) => tf[name](value, 1, true)],
      [`${name} of columns`, (value) => tf[name](value, 0)],
      [`${name} of all`, (value) => tf[name](value)],
    ]),
  ),
  clipByValue: (value) => tf.clipByValue(value, -0.4, 0.4),
  transpose: (value) => tf.transpose(value),
  "split and concat": (value) => tf.concat([tf.split(value, [1, 3], 1)[1], value], 1),
  "matMul, plain": (value) => tf.matMul(value, tf.reshape(value, [4, 3])),
  "matMul, left transposed": (value) => tf.matMul(value, tf.tanh(value), true, false),
  "matMul, right transposed": (value) => tf.matMul(value, tf.tanh(value), false, true),
  "matMul, both transposed": (value) => tf.matMul(value, tf.reshape(value, [4, 3]), true, true),
  "matMul, broadcast": (value) => tf.matMul(tf.reshape(value, [6, 2]), tf.reshape(value, [2, 2, 3])),
  "matMul, by a vector": (value) => tf.matMul(value, tf.reshape(tf.sum(value, 0), [4, 1])),
};

it.each(Object.keys(differentiable))("the gradient of %s matches finite differences", async (name) => {
  // Apart from each other and from every kink.
  const at = Float32Array.of(0.71, -0.23, 0.08, -0.94, 0.52, -0.47, 0.97, -0.12, 0.34, -0.81, 0.19, -0.66);
  const loss = (value) => {
    const result = differentiable[name](value);
    return tf.sum(
      tf.mul(
        result,
        tf.tensor(
          Array.from({ length: result.size }, (_, index) => Math.sin(index + 1)),
          result.shape,
        ),
      ),
    );
  };
  const lossAt = (index, shift) => {
    const values = new Map([["x", at.with(index, at[index] + shift)]]);
    runEagerly("step", (state) => state.write({ name: "loss" }, loss(state.read(x))), values, 0, 0);
    return values.get("loss")[0];
  };
  const { gradient } = await runOnce((state) => state.write({ ...x, name: "gradient" }, tf.grad(loss)(state.read(x))), {
    x: at,
  });
  expectClose(
    gradient,
    at.map((_, index) => (lossAt(index, 2e-3) - lossAt(index, -2e-3)) / 4e-3),
    2e-3,
  );
});
