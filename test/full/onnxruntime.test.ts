import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { Random } from "../../src/core/random.js";
import { decodePolicy } from "../../src/policy/file.js";
import { train } from "../../src/workflows/train.js";
import { scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { actionFor, advanceTo, policyBytes, startTraining } from "../support/learning.js";
import { boxSpace, toyEnvironment } from "../support/toy-environment.js";

const script = `
import json, sys, numpy, onnx, onnxruntime
onnx.checker.check_model(sys.argv[1], full_check=True)
session = onnxruntime.InferenceSession(sys.argv[1])
(actions,) = session.run(["action"], {"observation": numpy.array(json.load(sys.stdin), numpy.float32)})
ports = {port.name: port.shape for port in session.get_inputs() + session.get_outputs()}
print(json.dumps({"actions": actions.tolist(), "ports": ports, "metadata": session.get_modelmeta().custom_metadata_map}))
`;

async function runInOnnxruntime(path, inputs) {
  const input = JSON.stringify(inputs);
  return JSON.parse(execFileSync(await pythonWith("checks"), ["-c", script, path], { input }).toString());
}

it.each([
  { observations: 17, actions: 6, hidden: [256, 256], normalizeObservations: true },
  { observations: 1, actions: 1, hidden: [5, 1, 3], normalizeObservations: false },
])("onnxruntime gives the same actions to 1e-5: %j", async ({ observations, actions, ...settings }) => {
  const start = (random) =>
    Array.from({ length: observations }, (_, index) => Math.fround(random.normal(3 * index, 1 + index)));
  const move = (seen, action) => ({ observation: seen, reward: action[0] * seen[0] });
  const action = boxSpace(
    actions,
    Array(actions).fill(-0.17),
    Array.from({ length: actions }, (_, index) => 1.75 + index),
  );
  const environment = toyEnvironment({ observation: boxSpace(observations), action, timeLimit: 1, start, move });
  const bytes = await policyBytes(await advanceTo(await startTraining(environment, settings), 300));
  const path = join(scratchFolder(), "policy.onnx");
  writeFileSync(path, bytes);

  const random = new Random(9);
  const inputs = Array.from({ length: 100 }, () => start(random));
  const found = await runInOnnxruntime(path, inputs);
  const policy = decodePolicy(bytes, path);
  expectClose(
    inputs.flatMap((input) => actionFor(policy, input)),
    found.actions.flat(),
    1e-5,
  );
  expect(found.ports).toEqual({ observation: ["batch", observations], action: ["batch", actions] });
  expect(found.metadata["reins.format"]).toBe("1");
});

it("onnxruntime makes the same discrete choice for each row of a batch", async () => {
  const { policy: path } = await train("CartPole-v1", { steps: 300, threads: 1, out: join(scratchFolder(), "run") });
  const bytes = readFileSync(path);
  expect(bytes.includes("ReduceMax")).toBe(true);

  const random = new Random(9);
  const inputs = Array.from({ length: 100 }, () => Array.from({ length: 4 }, () => Math.fround(random.normal(0, 3))));
  const policy = decodePolicy(bytes, path);
  const choices = inputs.map((input) => actionFor(policy, input));
  // A maximum taken across the batch could hide behind a policy that always chose alike.
  expect(new Set(choices.flat())).toEqual(new Set([0, 1]));
  expect((await runInOnnxruntime(path, inputs)).actions).toEqual(choices);
});
