// What every engine must do, judged against TensorFlow.js's own CPU backend. The checks need no test runner, so that
// scripts/gpu-check can take them to another machine.
import assert from "node:assert/strict";
import * as tf from "@tensorflow/tfjs-core";
import { elementwiseFunctions, nodesOf } from "../../src/graph/graph.js";
import { trace } from "../../src/graph/trace.js";
import { initialValues } from "../../src/learn/learner.js";
import { Normalizer } from "../../src/learn/normalizer.js";
import { trainingSteps } from "../../src/learn/program.js";
import { Replay } from "../../src/learn/replay.js";
import { agent as sac } from "../../src/learn/sac.js";
import { sacSettingsSchema } from "../../src/learn/settings.js";
import { expectClose } from "./close.js";
import { randomStep } from "./random-graph.js";
import { runEagerly } from "./reference-engine.js";
import { boxSpace } from "./toy-environment.js";

async function withSession(engine, program, use) {
  const session = await engine(program, 7);
  await use(session).finally(() => session.close());
}

/** Runs the named steps in turn on an engine and on the reference, and compares every variable. */
export function expectSameAsReference(engine, steps, order, { tolerance = 1e-4, given = {} } = {}) {
  const program = trace(steps);
  const values = new Map(
    program.declared.map((variable) => [variable.name, given[variable.name] ?? initialValues(variable, 1)]),
  );
  return withSession(engine, program, async (session) => {
    for (const [name, initial] of values) session.write(name, initial);
    await session.run(order, 3);
    for (const [index, name] of order.entries()) runEagerly(name, steps[name], values, 7, 3 + index);
    for (const [name, expected] of values) expectClose(await session.read(name), expected, tolerance, name);
  });
}

function input(state, name, shape) {
  return state.read({ name, shape, initial: (random) => random.uniform(-1, 1) });
}

function writeAll(state, results) {
  for (const [name, value] of Object.entries(results)) state.write({ name, shape: value.shape }, value);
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

function everyOperation(state) {
  const [x, y] = [input(state, "x", [2, 5, 7]), input(state, "y", [5, 1])];
  const size = tf.add(tf.abs(x), 0.5);
  writeAll(state, {
    smooth: tf.sub(tf.mul(tf.exp(x), tf.log(size)), tf.div(tf.tanh(tf.neg(x)), tf.sqrt(size))),
    bounded: tf.minimum(tf.maximum(tf.cos(x), y), tf.tensor([0.6, 0.7, 0.8, 0.9, 1, 0.5, 0.4])),
    chosen: tf.where(tf.greater(x, y), x, tf.cast(tf.greaterEqual(x, tf.max(x, 2, true)), "float32")),
    reduced: tf.sum(x, 0),
    stretched: tf.tile(y, [1, 7]),
    multiplied: tf.matMul(x, tf.transpose(x, [0, 2, 1])),
    rearranged: tf.concat([tf.slice(tf.reshape(x, [5, 14]), [0, 3], [5, 6]), state.uniform([5, 3])], 1),
    sampled: state.sampleRows(tf.reshape(x, [10, 7]), tf.scalar(9), 11),
    gathered: state.gatherRows(tf.reshape(x, [10, 7]), tf.sub(tf.mul(state.uniform([41, 1]), 14), 2)),
  });
}

/** Each is [batch, rows, depth, columns]: flat, narrow, deep, and just past the edges of the usual tiles. */
const productSizes = [
  [1, 1, 301, 70],
  [2, 131, 67, 3],
  [1, 3, 1030, 2],
  [2, 129, 33, 131],
  [1, 128, 64, 256],
];

function products(state) {
  for (const [index, [batch, rows, depth, columns]] of productSizes.entries()) {
    const [a, b] = [input(state, `a${index}`, [batch, rows, depth]), input(state, `b${index}`, [depth, columns])];
    const plain = tf.matMul(a, b);
    const back = tf.matMul(tf.relu(plain), b, false, true);
    writeAll(state, {
      [`plain${index}`]: plain,
      [`back${index}`]: tf.div(back, columns),
      [`gradient${index}`]: tf.div(tf.matMul(a, plain, true), rows),
    });
  }
}

function longReductions(state) {
  const [wide, tall] = [input(state, "wide", [3, 2053]), input(state, "tall", [2, 1031, 5])];
  writeAll(state, {
    across: tf.concat([tf.mean(wide, 1), tf.max(wide, 1)]),
    down: tf.concat([tf.mean(tall, 1), tf.min(tall, 1)]),
  });
}

function wholeUpdates(engine, changes) {
  const sizes = { observation: 7, action: 3 };
  const settings = sacSettingsSchema.parse({ hidden: [33, 18], batchSize: 37, ...changes });
  const agent = sac(sizes, settings);
  const spec = { name: "none", copies: 2, observation: boxSpace(7), action: boxSpace(3) };
  const normalizer = changes.normalizeObservations ? new Normalizer(7) : undefined;
  const replay = new Replay(sizes, 100);
  const steps = trainingSteps({ spec, agent, replay, normalizer, settings });
  const table = initialValues({ ...replay.table, initial: (random) => random.uniform(-1, 1) }, 2);
  const order = [...Array.from({ length: 20 }, (_, count) => agent.updateAfter(count)), "wander", "explore"];
  const given = { "replay.table": table, "replay.count": Float32Array.of(90) };
  return expectSameAsReference(engine, steps, order, { given });
}

/** By name. Each takes an Engine and `{ firstSeed, graphs }`, and rejects if the engine is wrong. */
export const engineChecks = {
  "matches the reference on every operation and function of a graph"(engine) {
    const nodes = nodesOf(trace({ everyOperation }).graphs.get("everyOperation"));
    const used = new Set(nodes.flatMap((node) => [node.op, node.op === "elementwise" && node.fn]));
    const operations = "variable constant noise sample reduce matmul concat slice transpose reshape broadcast";
    for (const name of [...operations.split(" "), ...Object.keys(elementwiseFunctions)]) assert(used.has(name), name);
    return expectSameAsReference(engine, { everyOperation }, ["everyOperation"]);
  },

  "matches the reference on seeded random graphs of odd sizes"(engine, { firstSeed = 0, graphs = 40 } = {}) {
    const steps = randomSteps(firstSeed, graphs);
    return expectSameAsReference(engine, steps, [...Object.keys(steps), ...Object.keys(steps)]);
  },

  "matches the reference on flat, narrow and deep products, and on long reductions": (engine) =>
    expectSameAsReference(engine, { products, longReductions }, ["products", "longReductions"]),

  "matches the reference on each function, from tiny inputs to large ones"(engine) {
    const inputs = Float32Array.from({ length: 241 }, (_, index) => Math.sinh((index - 120) / 24));
    const step = (state) => {
      const x = state.read({ name: "x", shape: [inputs.length] });
      for (const name of ["exp", "tanh", "softplus", "sigmoid", "cos"]) writeAll(state, { [name]: tf[name](x) });
      writeAll(state, { log: tf.log(tf.exp(x)) });
    };
    return expectSameAsReference(engine, { step }, ["step"], { given: { x: inputs }, tolerance: 2e-5 });
  },

  "gives normal noise a real radius from the least and the greatest uniform number"(engine) {
    const step = (state) => writeAll(state, { radius: tf.sqrt(tf.mul(tf.log(input(state, "x", [2])), -2)) });
    const given = { x: Float32Array.of(2 ** -24, 1 - 2 ** -24) };
    return expectSameAsReference(engine, { step }, ["step"], { given, tolerance: 2e-5 });
  },

  "draws the reference's noise bit for bit, after many runs in one call"(engine) {
    const step = (state) => writeAll(state, { noise: state.uniform([3, 100]) });
    return expectSameAsReference(engine, { step }, Array(70).fill("step"), { tolerance: 0 });
  },

  "keeps a NaN through ReLU and clipping, and an infinity through a product with zero"(engine) {
    const program = trace({
      step(state) {
        const x = input(state, "x", [3]);
        writeAll(state, { clipped: tf.tanh(tf.clipByValue(tf.relu(x), -1, 1)), zeroed: tf.add(tf.mul(x, 0), 1) });
      },
    });
    return withSession(engine, program, async (session) => {
      session.write("x", Float32Array.of(NaN, -Infinity, 0));
      await session.run(["step"], 0);
      assert.deepEqual([...(await session.read("clipped"))], [NaN, 0, 0]);
      assert.deepEqual([...(await session.read("zeroed"))], [NaN, NaN, 1]);
    });
  },

  "swaps two variables, each reading the other's old value"(engine) {
    const swap = (state) => {
      const [a, b] = [input(state, "a", [9, 9]), input(state, "b", [9, 9])];
      writeAll(state, { a: tf.transpose(b), b: tf.add(a, tf.transpose(a)) });
    };
    return expectSameAsReference(engine, { swap }, ["swap", "swap", "swap"]);
  },

  "matches the reference over 20 whole updates of plain SAC": (engine) => wholeUpdates(engine, {}),

  "matches the reference over 20 whole updates of normalised and delayed SAC": (engine) =>
    wholeUpdates(engine, { layerNorm: true, policyDelay: 2, normalizeObservations: true }),

  "matches the reference over 20 whole updates of categorical critics": (engine) =>
    wholeUpdates(engine, { layerNorm: true, unitWeights: true, criticBins: 9, gradientClip: 0.5, targetPeriod: 3 }),

  "takes writes to parts of a variable and runs in the order of the calls"(engine) {
    const program = trace({ double: (state) => writeAll(state, { x: tf.mul(input(state, "x", [6]), 2) }) });
    return withSession(engine, program, async (session) => {
      const reused = new Float32Array(2);
      const write = (offset, ...values) => {
        reused.set(values);
        session.write("x", reused, offset);
      };
      write(3, 5, 6);
      write(4, 7, 8);
      write(2, 1, 2);
      await session.run(["double"], 0);
      write(1, 3, 9);
      assert.deepEqual([...(await session.read("x"))], [0, 3, 9, 4, 14, 16]);
      assert.deepEqual([...(await session.read("x", 2, 3))], [9, 4, 14]);
    });
  },
};
