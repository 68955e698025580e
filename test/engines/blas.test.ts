import * as tf from "@tensorflow/tfjs-core";
import { expect, it, onTestFinished } from "vitest";
import { installBlas } from "../../adapters/mujoco/index.js";
import { smallTiles } from "../../src/engines/cpu/blas.js";
import { cpuEngine } from "../../src/engines/cpu/engine.js";
import { trace } from "../../src/graph/trace.js";
import { initialValues } from "../../src/learn/learner.js";
import { expectClose } from "../support/close.js";
import { runEagerly } from "../support/reference-engine.js";

const [rows, columns, depth] = [181, 75, 203];

it.each([false, true])("a large product is right, with its left operand transposed: %s", async (transposed) => {
  const initial = (random) => random.uniform(-1, 1);
  const a = { name: "a", shape: transposed ? [depth, rows] : [rows, depth], initial };
  const b = { name: "b", shape: [depth, columns], initial };
  const step = (state) =>
    state.write({ name: "c", shape: [rows, columns] }, tf.matMul(state.read(a), state.read(b), transposed));
  const session = await cpuEngine({ blasLibrary: await installBlas(), mostThreads: 1 })(trace({ step }), 0);
  onTestFinished(() => session.close());
  const values = new Map([a, b].map((variable) => [variable.name, initialValues(variable, 0)]));
  for (const [name, array] of values) session.write(name, array);
  await session.run(["step"], 0);
  runEagerly("step", step, values, 0, 0);
  expectClose(await session.read("c"), values.get("c"), 1e-4);
});

// The test above reaches the tiles only on a processor with AVX-512.
it.each([false, true])(
  "tiles cover a product once, from the matching rows and columns; transposed: %s",
  (transposed) => {
    const matrices = [
      { address: 0, transposed, leading: transposed ? rows : depth },
      { address: 0, transposed: false, leading: columns },
      { address: 0, transposed: false, leading: columns },
    ];
    const tiles = smallTiles({ kind: "product", sizes: [rows, columns, depth], matrices });
    const covered = new Uint8Array(rows * columns);
    for (const {
      sizes,
      matrices: [a, b, out],
    } of tiles) {
      const [top, left] = [Math.floor(out.address / 4 / columns), (out.address / 4) % columns];
      expect([a.address / 4, b.address / 4, sizes[2]]).toEqual([transposed ? top : top * depth, left, depth]);
      for (let row = top; row < top + sizes[0]; row++)
        for (let column = left; column < left + sizes[1]; column++) covered[row * columns + column]++;
    }
    expect(tiles.length).toBe(6);
    expect(new Set(covered)).toEqual(new Set([1]));
  },
);
