import { join } from "node:path";
import * as tf from "@tensorflow/tfjs-core";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { tensorflowEngine } from "../../src/engines/tensorflow/engine.js";
import { trace } from "../../src/graph/trace.js";
import { reins, scratchFolder } from "../support/cli.js";
import { engineConformance } from "../support/engine-conformance.js";
import { setUpTensorflow } from "../support/engine-installs.js";

beforeAll(setUpTensorflow);

const engine = tensorflowEngine({ device: "cpu" });

engineConformance("the tensorflow engine", () => engine, {
  firstSeed: 7000,
  graphs: Number(process.env.RANDOM_GRAPHS ?? 10),
});

it("names the missing driver when it is asked for a GPU", async () => {
  const program = trace({ touch: (state) => void state.read({ name: "x", shape: [1] }) });
  process.env.CUDA_VISIBLE_DEVICES = "";
  await expect(tensorflowEngine({ device: "gpu" })(program, 0)).rejects.toThrow(/no GPU: the NVIDIA driver/);
});

it("says when memory runs out, and then gives nothing that could be saved", async () => {
  // The outer product is 256 TiB, past any address space, and the second product needs it whole.
  const x = { name: "x", shape: [2 ** 23, 2] };
  const step = (state) => {
    const value = state.read(x);
    state.write(x, tf.matMul(tf.relu(tf.matMul(value, value, false, true)), value));
  };
  const session = await engine(trace({ step }), 0);
  onTestFinished(() => session.close());
  expect(() => session.run(["step"], 0)).toThrow(/ran out of memory on the CPU.*sac.batchSize/);
  await expect(session.read("x")).rejects.toThrow(/ran out of memory/);
});

it("trains from the command", async () => {
  const out = join(scratchFolder(), "run");
  const settings = ["sac.hidden=[16]", "sac.batchSize=16", "sac.randomSteps=10", "evaluation.episodes=0"];
  const flags = ["--engine", "tensorflow", "--preset", "plain", "--steps", "40", "--out", out, "--json"];
  const args = ["train", "Pendulum-v1", ...flags, ...settings.flatMap((each) => ["--set", each])];
  const { json, stderr } = await reins(args);
  expect(json, stderr).toMatchObject({ engine: "tensorflow", updates: 30 });
}, 600_000);
