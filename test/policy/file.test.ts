import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { packagePath } from "../../src/core/package.js";
import { Random } from "../../src/core/random.js";
import { decodePolicy, encodePolicy } from "../../src/policy/file.js";
import { loadPolicy } from "../../src/policy/load.js";
import { fromOnnx } from "../../src/policy/onnx-read.js";
import { decodeModel, encodeModel } from "../../src/policy/onnx-schema.js";
import { scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { actionFor, advanceTo, exportedPolicy, startTraining } from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

const goldenPath = packagePath("test/fixtures/run-v1/policy.onnx");
const golden = readFileSync(goldenPath);

function edited(change) {
  const model = decodeModel(Buffer.from(golden));
  change(model);
  return encodeModel(model, 3, 1);
}

it("the file holds normalisation and scaling, and matches the learner's weights worked by hand to 1e-5", async () => {
  const observation = boxSpace(2, [-Infinity, 0], [Infinity, 9]);
  const start = (random) => [random.normal(40, 3), random.uniform(0, 9)];
  const move = (seen, [action]) => ({ observation: seen, reward: -action * seen[1] });
  const environment = toyEnvironment({ observation, action: boxSpace(1, [-0.17], [1.75]), timeLimit: 1, start, move });
  const training = await advanceTo(
    await startTraining(environment, { normalizeObservations: true, learningRate: 0.003 }),
    100,
  );
  const policy = await exportedPolicy(training);
  expect(policy.spec.observation).toEqual(observation);

  const read = (name) => training.learner.session.read(name);
  const random = new Random(1);
  for (let pair = 0; pair < 100; pair++) {
    const seen = start(random).map(Math.fround);
    const [middle, scale] = [await read("normalizer.mean"), await read("normalizer.scale")];
    let values = seen.map((value, index) => (value - middle[index]) * scale[index]);
    for (const layer of [0, 1, 2]) {
      const [weight, bias] = [await read(`actor.${layer}.weight`), await read(`actor.${layer}.bias`)];
      const sums = [...bias].map((sum, out) =>
        values.reduce((total, x, row) => total + x * weight[row * bias.length + out], sum),
      );
      values = layer < 2 ? sums.map((sum) => Math.max(0, sum)) : sums;
    }
    expectClose(actionFor(policy, seen), [-0.17 + ((Math.tanh(values[0]) + 1) / 2) * 1.92], 1e-5);
  }
});

it("a policy of format 1 opens, and acts as onnxruntime says", async () => {
  const policy = await loadPolicy(goldenPath);
  expect(policy.spec).toMatchObject({ name: "Pendulum-v1", periodSeconds: 0.05, action: { low: [-2], high: [2] } });
  expectClose(actionFor(policy, [0.6, -0.8, 2.5]), [1.0406492], 1e-5);
});

it("an observation that is NaN gives NaN, never a plausible action", async () => {
  expect(actionFor(await loadPolicy(goldenPath), [0.6, NaN, 2.5])).toEqual([NaN]);
});

it("an observation of the wrong length is refused", async () => {
  const policy = await loadPolicy(goldenPath);
  expect(() => actionFor(policy, [1, 0])).toThrow("takes 3 observations");
});

it.each([
  [
    "changed weights",
    (model) => model.graph.initializers.find(({ name }) => name === "actor.2.bias").rawData.fill(0),
    "test vector",
  ],
  ["an unknown operator", (model) => (model.graph.nodes.at(-1).opType = "LSTM"), "operator LSTM"],
  ["no metadata", (model) => (model.metadata = []), "not written by Reins"],
  ["a later format", (model) => (model.metadata[0].value = "2"), "Upgrade Reins"],
])("a policy with %s is refused", (_, change, cause) => {
  expect(() => decodePolicy(edited(change), "arm.onnx")).toThrow(
    new RegExp(`arm.onnx is not a usable policy: .*${cause}`),
  );
});

it("a policy cut short at any point is refused as bad input", () => {
  for (let length = 0; length < golden.length; length += 97) {
    expect(() => decodePolicy(golden.subarray(0, length), "cut.onnx")).toThrow(InputError);
  }
});

it("a policy whose description has changed, or that has lost its last entry, fails its checksum", async () => {
  const { spec } = await loadPolicy(goldenPath);
  const network = fromOnnx(decodeModel(golden).graph, { input: "observation", dims: [1, 3], output: "action" });
  const example = Float32Array.of(1, 0, 0);
  const bytes = Buffer.from(encodePolicy(spec, network, [example], { low: example, high: example }));
  expect(decodePolicy(bytes, "whole").spec).toEqual(spec);
  // Two tags and two lengths come before an entry's key.
  const cut = bytes.subarray(0, bytes.indexOf("reins.trainedRange") - 4);
  expect(() => decodePolicy(cut, "cut")).toThrow("fails its checksum");
  bytes.write("0.06", bytes.indexOf('"periodSeconds":') + '"periodSeconds":'.length);
  expect(() => decodePolicy(bytes, "changed")).toThrow("fails its checksum");
});

it("a missing file or one of another kind is bad input", async () => {
  const path = join(scratchFolder(), "notes.onnx");
  await expect(loadPolicy(path)).rejects.toThrow(/Cannot read the policy.*notes.onnx/);
  writeFileSync(path, "not a model");
  await expect(loadPolicy(path)).rejects.toThrow(InputError);
});
