// What every engine must do, judged against TensorFlow.js's own CPU backend.
import * as tf from "@tensorflow/tfjs-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { trace } from "../../src/graph/trace.js";
import { initialValues } from "../../src/learn/learner.js";
import { Normalizer } from "../../src/learn/normalizer.js";
import { trainingSteps } from "../../src/learn/program.js";
import { Replay } from "../../src/learn/replay.js";
import { sac } from "../../src/learn/sac.js";
import { sacSettingsSchema } from "../../src/learn/settings.js";
import { expectClose } from "./close.js";
import { randomStep } from "./random-graph.js";
import { runEagerly } from "./reference-engine.js";
import { boxSpace } from "./toy-environment.js";

/** Runs the named steps in turn on an engine and on the reference, and compares every variable. */
async function expectSameAsReference(engine, steps, order, { tolerance = 1e-4, given = {}, label = "" } = {}) {
  const program = trace(steps);
  const values = new Map(
    program.declared.map((variable) => [variable.name, given[variable.name] ?? initialValues(variable, 1)]),
  );
  const session = await engine(program, 7);
  try {
    for (const [name, initial] of values) session.write(name, initial);
    await session.run(order, 3);
    for (const [index, name] of order.entries()) runEagerly(name, steps[name], values, 7, 3 + index);
    for (const [name, expected] of values)
      expectClose(await session.read(name), expected, tolerance, `${label} ${name}`);
  } finally {
    await session.close();
  }
}

/** Many random steps as one program, each with its own variables, so that an engine starts only once. */
function randomSteps(firstSeed, count) {
  const steps = Array.from({ length: count }, (_, index) => {
    const name = `seed${firstSeed + index}`;
    const own = (variable) => ({ ...variable, name: `${name}.${variable.name}` });
    const step = (state) =>
      randomStep(firstSeed + index)({
        ...state,
        read: (variable) => state.read(own(variable)),
        write: (variable, value) => state.write(own(variable), value),
      });
    return [name, step];
  });
  return Object.fromEntries(steps);
}

export function engineConformance(name, openEngine, { firstSeed = 0, graphs = 40 } = {}) {
  describe(name, () => {
    it("matches the reference on seeded random graphs of odd sizes", async () => {
      const steps = randomSteps(firstSeed, graphs);
      await expectSameAsReference(await openEngine(), steps, [...Object.keys(steps), ...Object.keys(steps)]);
    });

    it("matches the reference on each function, from tiny inputs to large ones", async () => {
      const inputs = Float32Array.from({ length: 241 }, (_, index) => Math.sinh((index - 120) / 24));
      const functions = { exp: tf.exp, tanh: tf.tanh, softplus: tf.softplus, sigmoid: tf.sigmoid, cos: tf.cos };
      const step = (state) => {
        const x = state.read({ name: "x", shape: [inputs.length] });
        for (const [output, apply] of Object.entries(functions))
          state.write({ name: output, shape: x.shape }, apply(x));
        state.write({ name: "log", shape: x.shape }, tf.log(tf.exp(x)));
      };
      await expectSameAsReference(await openEngine(), { step }, ["step"], { given: { x: inputs }, tolerance: 2e-5 });
    });

    it("swaps two variables, each reading the other's old value", async () => {
      const [a, b] = ["a", "b"].map((variable) => ({
        name: variable,
        shape: [9, 9],
        initial: (random) => random.normal(),
      }));
      const swap = (state) => {
        const [oldA, oldB] = [state.read(a), state.read(b)];
        state.write(a, tf.transpose(oldB));
        state.write(b, tf.add(oldA, tf.transpose(oldA)));
      };
      await expectSameAsReference(await openEngine(), { swap }, ["swap", "swap", "swap"]);
    });

    it.each([
      ["plain", {}],
      ["normalised and delayed", { layerNorm: true, policyDelay: 2, normalizeObservations: true }],
    ])("matches the reference over 20 whole updates of %s SAC", async (_, changes) => {
      const sizes = { observation: 7, action: 3 };
      const agent = sac(sizes, sacSettingsSchema.parse({ hidden: [33, 18], ...changes }));
      const spec = { name: "none", copies: 2, observation: boxSpace(7), action: boxSpace(3) };
      const normalizer = changes.normalizeObservations ? new Normalizer(7) : undefined;
      const replay = new Replay(sizes, 100);
      const steps = trainingSteps({ spec, agent, replay, normalizer, batchSize: 37 });
      const table = initialValues({ ...replay.table, initial: (random) => random.uniform(-1, 1) }, 2);
      const order = [...Array.from({ length: 20 }, (_, count) => agent.updateAfter(count)), "wander", "explore"];
      const given = { "replay.table": table, "replay.count": Float32Array.of(90) };
      await expectSameAsReference(await openEngine(), steps, order, { given });
    });

    it("writes and reads part of a variable", async () => {
      const program = trace({ touch: (state) => void state.read({ name: "x", shape: [6] }) });
      const session = await (await openEngine())(program, 0);
      onTestFinished(() => session.close());
      session.write("x", Float32Array.of(5, 6), 3);
      expect([...(await session.read("x", 2, 3))]).toEqual([0, 5, 6]);
    });
  });
}
