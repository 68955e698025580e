import * as tf from "@tensorflow/tfjs-core";
import { expect, it } from "vitest";
import { installBlas } from "../../adapters/mujoco/index.js";
import { Random } from "../../src/core/random.js";
import { Blas } from "../../src/engines/cpu/blas.js";
import { compile } from "../../src/engines/cpu/compile.js";
import { cpuEngine } from "../../src/engines/cpu/engine.js";
import { withSparseProducts } from "../../src/engines/cpu/x64/native.js";
import { trace } from "../../src/graph/trace.js";
import { Adam } from "../../src/learn/adam.js";
import { Network } from "../../src/learn/networks.js";
import { initialValues } from "../../src/learn/learner.js";
import { expectClose } from "../support/close.js";
import { runOnce } from "../support/learning.js";

const isX64 = process.platform === "linux" && process.arch === "x64";

/** Small whole numbers, so that every order of summing gives the same bits. Rows are padded, to show stray writes. */
async function multiplied(sizes, transposed, fillA) {
  const [rows, columns, depth] = sizes;
  const memory = new WebAssembly.Memory({ initial: 64, maximum: 64, shared: true });
  const random = new Random(rows);
  const floats = new Float32Array(memory.buffer).fill(7);
  let free = 1;
  const [a, b, out] = [
    [rows, depth],
    [depth, columns],
    [rows, columns],
  ].map(([down, across], index) => {
    const [start, leading] = [free, (transposed[index] ? down : across) + 3];
    free += leading * (transposed[index] ? across : down);
    const at = (row, column) => start + (transposed[index] ? column * leading + row : row * leading + column);
    for (let row = 0; row < down; row++) {
      for (let column = 0; column < across; column++) {
        const value = Math.round(random.uniform(-4, 4));
        floats[at(row, column)] = index === 0 ? fillA(value, row, column, random) : value;
      }
    }
    return { address: 4 * start, transposed: Boolean(transposed[index]), leading, at };
  });
  const expected = floats.slice();
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      let sum = 0;
      for (let inner = 0; inner < depth; inner++) sum += floats[a.at(row, inner)] * floats[b.at(inner, column)];
      expected[out.at(row, column)] = sum;
    }
  }
  const product = { kind: "product", sizes, matrices: [a, b, out], sparse: true };
  const { compiled, release } = withSparseProducts({ memory, graphs: [[[product]]] });
  new Blas(await installBlas({}), memory).native(compiled.graphs[0][0][0].address)();
  release();
  return { mismatch: expected.findIndex((value, index) => !Object.is(value + 0, floats[index] + 0)) };
}

const layouts = [
  [false, false],
  [true, false],
  [false, true],
  [true, true],
];
const shapes = [
  [32, 64, 8],
  [37, 88, 104],
  [86, 136, 296],
  [531, 64, 96],
];

it.runIf(isX64).each(shapes)(
  "a sparse %i×%i product of depth %i is exact in every layout, and writes nowhere else",
  async (...sizes) => {
    // Some rows are empty, some full, and the rest in between.
    const mixed = (value, row, _, random) => (random.uniform() < (row % 5) / 4 ? value || 1 : 0);
    for (const layout of layouts) expect(await multiplied(sizes, layout, mixed)).toEqual({ mismatch: -1 });
  },
);

it.runIf(isX64)("a block with no zero fits the workspace, and NaN is not taken for zero", async () => {
  const full = (value, row, column) => (row === 3 && column === 9 ? NaN : value || 1);
  expect(await multiplied([512, 64, 192], [true, false], full)).toEqual({ mismatch: -1 });
});

it("the products after a ReLU are marked sparse, forward and backward, and no others", () => {
  const network = new Network("net", { inputs: 5, hidden: [64, 72], outputs: 3 });
  const step = (state) => {
    const input = state.read({ name: "input", shape: [40, 5] });
    new Adam("net", network.variables, { learningRate: 1 }).minimize(state, (weights) =>
      tf.sum(tf.square(network.apply(weights, input))),
    );
  };
  const [[instructions]] = compile(trace({ step }), { blas: true, mostThreads: 1 }).compiled.graphs;
  const marked = instructions.filter(({ sparse }) => sparse).map(({ sizes }) => sizes.join("×"));
  expect(marked.sort((a, b) => a.localeCompare(b))).toEqual(["40×3×72", "40×64×72", "40×72×64", "64×72×40", "72×3×40"]);
});

it.each([1, 2, 3])("a wide network's gradients on %i threads are those of WebAssembly alone", async (mostThreads) => {
  const network = new Network("net", { members: 2, inputs: 5, hidden: [136, 104], outputs: 3 });
  const step = (state) => {
    const input = state.read({ name: "input", shape: [112, 5], initial: (random) => random.normal() });
    const gradients = tf.grads((...weights) => tf.mean(tf.square(network.apply(weights, input))))(network.read(state));
    for (const [index, value] of gradients.entries())
      state.write({ name: `gradient${index}`, shape: value.shape }, value);
  };
  const program = trace({ step });
  const session = await cpuEngine({ blasLibrary: await installBlas(), mostThreads, leastWorkPerThread: 1 })(program, 0);
  for (const variable of program.declared) session.write(variable.name, initialValues(variable, 0));
  await session.run(["step"], 0);
  for (const [name, expected] of Object.entries(await runOnce(step)))
    expectClose(await session.read(name), expected, 1e-6, name);
  await session.close();
});
