import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readOnnx } from "../../src/policy/import/onnx.js";
import { compileNetwork } from "../../src/policy/network.js";
import { fromOnnx } from "../../src/policy/onnx-read.js";
import { dataTypes, decodeModel, encodeModel } from "../../src/policy/onnx-schema.js";
import { expectClose } from "../support/close.js";
import { fixture } from "./support.js";

const floats = (name, dims, values) => ({ name, dims, dataType: dataTypes.float32, floats: values });

/** Applies the operator `times` times over. */
function chain({ opType, attributes = [], initializers = [], times = 1 }, dims) {
  const nodes = Array.from({ length: times }, (_, at) => ({
    opType,
    attributes,
    inputs: [`x${at}`, ...initializers.map(({ name }) => name)],
    outputs: [`x${at + 1}`],
  }));
  return fromOnnx({ nodes, initializers }, { input: "x0", dims, output: `x${times}` });
}

function run(operator, observation) {
  const action = new Float32Array(observation.length);
  compileNetwork(chain(operator, [observation.length]), observation.length)(Float32Array.from(observation), action);
  return [...action];
}

test("a reduction that is told to do nothing without axes does nothing", () => {
  expect(run({ opType: "ReduceSum", attributes: [{ name: "noop_with_empty_axes", integer: 1 }] }, [1, 2])).toEqual([
    1, 2,
  ]);
});

test.each([2, -0.5])("Celu follows the specification's formula with an alpha of %d", (alpha) => {
  const expected = [-1, 1].map((x) => Math.max(0, x) + Math.min(0, alpha * (Math.exp(x / alpha) - 1)));
  expectClose(run({ opType: "Celu", attributes: [{ name: "alpha", real: alpha }] }, [-1, 1]), expected, 1e-5);
});

test("a Clip with a bound for each value is refused, rather than clipped by the first", () => {
  expect(() => run({ opType: "Clip", initializers: [floats("low", [2], [0, 5])] }, [1, 2])).toThrow("min has 2 values");
});

test("an output with an empty name is one left out, and so no sign of training", () => {
  const initializers = Object.entries({ scale: 3, shift: 1, mean: 2, variance: 4 }).map(([name, value]) =>
    floats(name, [1], [value]),
  );
  const inputs = ["x", ...initializers.map(({ name }) => name)];
  const nodes = [{ opType: "BatchNormalization", inputs, outputs: ["y", "", ""] }];
  const action = new Float32Array(1);
  compileNetwork(fromOnnx({ nodes, initializers }, { input: "x", dims: [1, 1], output: "y" }), 1)(
    Float32Array.of(6),
    action,
  );
  expectClose(action, [((6 - 2) / Math.sqrt(4)) * 3 + 1], 1e-4);
});

test("an input of whole numbers is refused, since their division rounds", () => {
  const bytes = Buffer.from(encodeModel({ graph: { nodes: [], initializers: [] }, metadata: [] }, 1, 1));
  // After the port's name come the tags and lengths of its type and tensor, then the tag of the element type.
  bytes[bytes.indexOf("observation") + "observation".length + 5] = dataTypes.int64;
  expect(() => readOnnx(bytes, "model.onnx")).toThrow("its input holds int64");
});

test("a weights file that a tensor only used to be in is not read", () => {
  const model = decodeModel(readFileSync(fixture("playground.onnx")));
  model.graph.initializers[0].external = [{ key: "location", value: "gone.data" }];
  expect(readOnnx(Buffer.from(encodeModel(model, 6, 2)), "model.onnx").dims).toEqual([1, 6]);
});

test("a small file that would take gigabytes is refused", () => {
  const emptyEntries = Buffer.alloc(8_000_000, Buffer.of((14 << 3) | 2, 0));
  expect(() => decodeModel(emptyEntries)).toThrow("more than 200000 fields");
  const weights = floats("w", [256, 256], Array(256 * 256).fill(0));
  expect(() => chain({ opType: "MatMul", initializers: [weights], times: 4000 }, [1, 256])).toThrow("far larger");
  const indices = { name: "i", dims: [60_000], dataType: dataTypes.int64, int64s: Array(60_000).fill(0) };
  expect(() => chain({ opType: "Gather", initializers: [indices] }, [2])).toThrow("far larger");
});
