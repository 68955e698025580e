import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { importPolicy } from "../../src/workflows/import-policy.js";
import { armDescription, expected, fixture } from "../policy/support.js";
import { scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";

const script = `
import json, sys, numpy, onnx, onnxruntime
def actions(path, observations):
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path).run(["action"], {"observation": numpy.array(observations, "float32")})[0]
print(json.dumps([actions(*case).tolist() for case in json.load(sys.stdin)]))
`;

test("an imported policy is standard ONNX, which gives the original's actions for a whole batch", async () => {
  const names = [
    ...Object.keys(expected).filter((name) => name.endsWith(".onnx")),
    "sb3-pendulum.zip",
    "normalized/sb3.zip",
  ];
  const environments = { "sb3-pendulum.zip": "Pendulum-v1", "normalized/sb3.zip": "Reacher-v5" };
  const cases = [];
  for (const name of names) {
    const env = environments[name] ?? armDescription();
    cases.push([
      (await importPolicy(fixture(name), { env, out: scratchFolder() })).policy,
      expected[name].observations,
    ]);
  }
  const found = JSON.parse(
    String(execFileSync(await pythonWith("checks"), ["-c", script], { input: JSON.stringify(cases) })),
  );
  expect(found).toHaveLength(names.length);
  names.forEach((name, at) => expectClose(found[at].flat(), expected[name].actions.flat(), 1e-5, name));
});
