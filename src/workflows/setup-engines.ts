import { dirname } from "node:path";
import { makeVenv } from "../../adapters/mujoco/index.js";
import { ReinsError } from "../core/errors.js";
import { findGpu } from "../engines/tensorflow/cuda.js";
import { tensorflowEngine } from "../engines/tensorflow/engine.js";
import { installTensorflow } from "../engines/tensorflow/install.js";
import { installDawn } from "../engines/webgpu/dawn.js";
import { webGpuEngine } from "../engines/webgpu/engine.js";
import { GraphBuilder } from "../graph/builder.js";
import type { Engine } from "../graph/engine.js";
import type { SetupOptions, SetupResult } from "./setup.js";

export async function setUpTensorflow({ build, report }: SetupOptions): Promise<SetupResult> {
  const folder = await installTensorflow(
    build ?? ("name" in findGpu() ? "cuda" : "cpu"),
    // TensorFlow has no wheel for Python 3.15.
    (venv, pipArguments) => makeVenv(venv, pipArguments, { report }, { onlyPython: "3.14" }),
    report,
  );
  return { folder, detail: await squareAMatrix(tensorflowEngine({ device: "auto" })) };
}

export async function setUpWebGpu({ report }: SetupOptions): Promise<SetupResult> {
  const folder = dirname(await installDawn(report));
  return { folder, detail: await squareAMatrix(webGpuEngine({ device: "auto" })) };
}

/** An engine can load and still fail to compute, as when XLA lacks a tool. Returns what it computed with. */
async function squareAMatrix(engine: Engine): Promise<string> {
  const builder = new GraphBuilder();
  const matrix = builder.variable("matrix", [2, 2]);
  const square = new Map([["matrix", builder.matmul(matrix, builder.apply("abs", matrix))]]);
  const program = { variables: new Map([["matrix", matrix.shape]]), graphs: new Map([["square", square]]) };
  const session = await engine(program, 0);
  try {
    session.write("matrix", Float32Array.of(1, 2, 3, 4));
    await session.run(["square"], 0);
    const [found, expected] = [(await session.read("matrix")).join(), "7,10,15,22"];
    if (found !== expected) throw new ReinsError(`The engine computed ${found} in place of ${expected}.`);
    return session.description.detail;
  } finally {
    await session.close();
  }
}
