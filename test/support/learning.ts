import { onTestFinished } from "vitest";
import { cpuEngine } from "../../src/engines/cpu/engine.js";
import { trace } from "../../src/graph/trace.js";
import { settingsSchemaOf } from "../../src/learn/algorithms.js";
import { initialValues, Learner } from "../../src/learn/learner.js";
import { Training } from "../../src/learn/training.js";
import { decodePolicy, encodePolicy } from "../../src/policy/file.js";
import { boxSpace, toyEnvironment } from "./toy-environment.js";

export const plainEngine = cpuEngine({ blasLibrary: null, mostThreads: 1 });

/** Traces a step and runs it once. `given` overrides first values. Returns every variable, as a plain array. */
export async function runOnce(step, given = {}) {
  const program = trace({ step });
  const session = await plainEngine(program, 0);
  for (const variable of program.declared) {
    session.write(variable.name, Float32Array.from(given[variable.name] ?? initialValues(variable, 0)));
  }
  await session.run(["step"], 0);
  const entries = program.declared.map(async ({ name }) => [name, [...(await session.read(name))]]);
  return Object.fromEntries(await Promise.all(entries));
}

/** A point to steer to the origin, whose episodes end both ways. Actions are `reach` times larger than needed. */
export function pointEnvironment({ copies = 1, reach = 1 } = {}) {
  return toyEnvironment({
    copies,
    observation: boxSpace(2),
    action: boxSpace(1, [-reach], [reach]),
    timeLimit: 7,
    start: (random) => [random.uniform(-1, 1), 50 + random.normal()],
    move([position, other], [push]) {
      const next = position + (0.5 * push) / reach;
      return { observation: [next, other], reward: -Math.abs(next), terminated: Math.abs(next) > 1.2 };
    },
  });
}

export async function startTraining(
  environment,
  settings = {},
  { seed = 0, engine = plainEngine, demonstrated = 0, algorithm = "sac" } = {},
) {
  const complete = (await settingsSchemaOf(algorithm)).parse({
    hidden: [16, 16],
    batchSize: 16,
    ...(algorithm !== "ppo" && { randomSteps: 10, replayCapacity: 5000 }),
    ...settings,
  });
  const learner = await Learner.start(environment.spec, complete, engine, seed, {
    algorithm,
    demonstrationCapacity: demonstrated,
  });
  onTestFinished(() => learner.session.close());
  return new Training(environment, learner, seed);
}

export async function advanceTo(training, steps) {
  while (training.steps < steps) await training.advance(() => {});
  return training;
}

/** A training's whole state, as a map from name to bytes. */
export async function savedState(training) {
  const state = new Map();
  for await (const [name, values] of training.save()) {
    state.set(name, Buffer.from(new Uint8Array(values.buffer, values.byteOffset, values.byteLength)));
  }
  return state;
}

export async function restored(training, state) {
  await training.restore((name) => Uint8Array.from(state.get(name)).buffer);
  return training;
}

/** The names of the arrays that are not the same, bit for bit. */
export function differences(state, other) {
  return [...new Set([...state.keys(), ...other.keys()])].filter((name) => !state.get(name)?.equals(other.get(name)));
}

export async function policyBytes({ learner, environment }) {
  const { network, examples } = await learner.policy();
  return encodePolicy(environment.spec, network, examples);
}

export async function exportedPolicy(training) {
  return decodePolicy(await policyBytes(training), "policy");
}

export function actionFor(policy, observation) {
  const action = new Float32Array(policy.spec.action.names.length);
  policy.act(Float32Array.from(observation), action);
  return [...action];
}
