// What can be counted without a device.
import { expect, it } from "vitest";
import { plainUpdate } from "../../scripts/bench/plain-update.mjs";
import { compile } from "../../src/engines/webgpu/compile.js";
import { schedule } from "../../src/engines/webgpu/schedule.js";
import { tile } from "../../src/engines/webgpu/wgsl/tiling.js";
import { sizeOf } from "../../src/graph/graph.js";
import { planUnshared } from "../../src/graph/plan.js";

/** The least that WebGPU promises, but for the size of the GPU. */
const target = { bankFloats: 2 ** 25, mostBanks: 8, busyGroups: 128 };
const halfCheetah = (hidden, batch) => plainUpdate({ observations: 17, actions: 6, hidden, batch }).program;
const plain = halfCheetah([256, 256], 256);

it("a plain SAC update takes at most 60 dispatches", () => {
  expect(compile(plain, target).graphs.get("all").length).toBeLessThanOrEqual(60);
});

it("each of its products is tiled across workgroups, with both critics in one", () => {
  const tasks = schedule(planUnshared(plain.graphs.get("all"), { transposedRightOperand: true })).flat();
  const shapes = tasks.filter(({ kind }) => kind === "matmul").map(({ shape }) => shape);
  for (const shape of shapes) expect(sizeOf(tile(shape, 128).grid), shape.join()).toBeGreaterThanOrEqual(12);
  // The hidden layer of the targets, of the critics twice, two gradients back through it, and its weights' gradient.
  expect(shapes.filter((shape) => shape.join() === "2,256,256,256")).toHaveLength(6);
});

it("a large update stays within the grid, bindings and workgroup memory of every desktop GPU", () => {
  for (const { grid, banks, code } of compile(halfCheetah([2048, 2048], 8192), target).graphs.get("all")) {
    expect(Math.max(...grid)).toBeLessThanOrEqual(65_535);
    expect(banks.length).toBeLessThanOrEqual(8);
    expect(16 * Number(/tiles: array<vec4f, (\d+)>/.exec(code)[1])).toBeLessThan(31 * 1024);
  }
});
