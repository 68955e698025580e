// One update of networks so small that the result can be worked out on paper.
import * as tf from "@tensorflow/tfjs-core";
import { trace } from "../../src/graph/trace.js";
import { agentMaker, settingsSchemaOf } from "../../src/learn/algorithms.js";
import { runOnce } from "./learning.js";

/** The weights of a network with one hidden unit, which gives `outputs` whatever it is shown. */
export function constant(network, outputs) {
  return { [`${network}.1.bias`]: outputs };
}

/** Critics of one observation and one action, each worth `slope * action + offset`. */
export function sloped(network, members) {
  return {
    [`${network}.0.weight`]: members.flatMap(() => [0, 1]),
    [`${network}.0.bias`]: members.map(() => 2),
    [`${network}.1.weight`]: members.map(({ slope }) => slope),
    [`${network}.1.bias`]: members.map(({ slope, offset }) => offset - 2 * slope),
  };
}

/**
 * Runs `updates` in turn on one batch, and returns every variable and the last update's metrics. Variables that are not
 * `given` start at zero. `uniform(shape)` stands in for the noise: by default every normal draw is 1.
 */
export async function updateByHand({ algorithm, choices, settings, batch, given, updates = ["all"], uniform }) {
  const complete = (await settingsSchemaOf(algorithm)).parse({ hidden: [1], ...settings });
  const agent = (await agentMaker(algorithm))({ observation: 1, action: 1, choices }, complete, 1);
  const step = (state) => {
    let draws = 0;
    const noise = uniform ?? ((shape) => tf.fill(shape, draws++ % 2 === 0 ? Math.exp(-0.5) : 0));
    const zeros = batch.rewards.map(() => 0);
    const fields = Object.entries({ observations: zeros, nextObservations: zeros, actions: zeros, ...batch });
    const tensors = Object.fromEntries(
      fields.map(([name, rows]) => [name, tf.tensor(rows.map((row) => [row].flat()))]),
    );
    const metrics = updates.map((name) => agent.updates[name]({ ...state, uniform: noise }, tensors)).at(-1);
    for (const [name, value] of Object.entries(metrics)) state.write({ name, shape: [] }, value);
  };
  const blank = trace({ step }).declared.map(({ name, shape }) => [name, Array(tf.util.sizeFromShape(shape)).fill(0)]);
  return runOnce(step, { ...Object.fromEntries(blank), ...given });
}

/** After a first step, Adam's running mean is a tenth of the gradient. */
export function gradientOf(result, variable) {
  return result[`adam.${variable}.mean`].map((mean) => 10 * mean);
}
