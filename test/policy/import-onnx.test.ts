import { readFileSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadPolicy } from "../../src/policy/load.js";
import { decodeModel, encodeModel } from "../../src/policy/onnx-schema.js";
import { importPolicy } from "../../src/workflows/import-policy.js";
import { write } from "../robot/support.js";
import { reins, scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { actionFor } from "../support/learning.js";
import { armDescription, armTaskYaml, armYaml, expected, fixture } from "./support.js";

const imported = (path, env = armDescription()) => importPolicy(path, { env, out: scratchFolder() });

async function expectRefusal(importing, cause) {
  await expect(importing).rejects.toMatchObject({ exitStatus: 2, message: expect.stringMatching(cause) });
}

/** The path of the Playground model, with `change` applied to its graph. */
function edited(change) {
  const model = decodeModel(readFileSync(fixture("playground.onnx")));
  model.graph.nodes[0].inputs[0] = "observation";
  model.graph.nodes.at(-1).outputs[0] = "action";
  change(model.graph);
  return write({ "model.onnx": encodeModel(model, 6, 2) });
}

test.each(Object.keys(expected).filter((name) => name.endsWith(".onnx")))("%s acts as in onnxruntime", async (name) => {
  const policy = await loadPolicy((await imported(fixture(name))).policy);
  const { observations, actions } = expected[name];
  expectClose(
    observations.flatMap((observation) => actionFor(policy, observation)),
    actions.flat(),
    1e-5,
  );
});

test("an imported policy is scored, and runs behind the gate", async () => {
  const reward = "  reward: [{ of: positionError, weight: -1 }]\n";
  // Asks for targets far outside the joints' ranges.
  const env = armDescription({
    "import.yaml": armTaskYaml.replace("0.25", "50") + reward,
    "arm.yaml": `${armYaml}deadlineSeconds: 10\nstaleSeconds: 10\n`,
  });
  const cwd = dirname(env);
  const { json, stderr } = await reins(["import", fixture("isaac-lab-18.onnx"), "--env", env, "--json"], { cwd });
  expect(json?.actions, stderr).toEqual(["elbow", "shoulder"]);

  const scored = await reins(["eval", "policy.onnx", "--episodes", "1", "--json"], { cwd });
  expect(scored.json, scored.stderr).toMatchObject({ faults: 0 });
  expect(scored.json.meanReturn).toBeLessThan(-1);

  const ran = await reins(["run", "policy.onnx", "--robot", "arm.yaml", "--duration", "1", "--json"], { cwd });
  expect(ran.json, ran.stderr).toMatchObject({ fault: null });
  expect(Math.max(...Object.values(ran.json.limitsEngaged))).toBeGreaterThan(0);

  const again = await reins(["import", fixture("playground.onnx"), "--env", env], { cwd });
  expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
});

test("an operation that Reins lacks is refused by name", async () => {
  await expectRefusal(imported(fixture("refused-lstm.onnx")), /operator LSTM, .*feed-forward/);
  const two = edited(({ nodes }) => {
    nodes[0].opType = "Conv";
    nodes[3].domain = "com.example";
  });
  await expectRefusal(imported(two), /operators Conv, com.example.Sigmoid,/);
  const acrossBatch = edited(({ nodes }) => (nodes.at(-2).attributes[0].integer = 0));
  await expectRefusal(imported(acrossBatch), /at the Split .* only on the last/);
  await expectRefusal(imported(edited(({ initializers }) => (initializers[0].dataType = 10))), /float16/);
});

test("a description that does not fit the network is refused, with the size of each term", async () => {
  const described = (from, to) =>
    imported(fixture("playground.onnx"), armDescription({ "import.yaml": armTaskYaml.replace(from, to) }));
  await expectRefusal(
    described("    - action\n", ""),
    /takes 6 observations, .* has 4 \(positionError 2, velocity 2\)/,
  );
  await expectRefusal(
    described(/ {2}action:.*\n([^]*)positionError/, "$1position"),
    /must say what the network's actions mean/,
  );
  await expectRefusal(described("scale: 0.05", "scael: 0.05"), /import.yaml:8: .*scale/);
});

test("a model that is cut, holds NaN, is too large, or lacks its weights' file is refused", async () => {
  const [whole, env] = [readFileSync(fixture("isaac-lab-11.onnx")), armDescription()];
  const cut = write({ "model.onnx": whole });
  for (let length = whole.length - 1; length >= 0; length -= 131) {
    truncateSync(cut, length);
    await expectRefusal(imported(cut, env), /cannot be imported/);
  }
  truncateSync(cut, 2 ** 30);
  await expectRefusal(imported(cut, env), /the limit is/);
  await expectRefusal(
    imported(edited(({ initializers }) => initializers[2].rawData.fill(255, 0, 4))),
    /weights hold NaN/,
  );
  const alone = write({ "model.onnx": readFileSync(fixture("isaac-lab-18.onnx")) });
  await expectRefusal(imported(alone, env), join(dirname(alone), "isaac-lab-18.onnx.data"));
  const outside = edited(({ initializers }) =>
    Object.assign(initializers[0], { location: 1, external: [{ key: "location", value: "../weights" }] }),
  );
  await expectRefusal(imported(outside, env), /outside its folder/);
});
