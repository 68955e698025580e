import * as tf from "@tensorflow/tfjs-core";
import { expect, it } from "vitest";
import { actorPenalties } from "../../src/learn/actor-losses.js";
import { Explorer } from "../../src/learn/explorer.js";
import { SquashedGaussian } from "../../src/learn/squashed-gaussian.js";
import { actionFor, advanceTo, exportedPolicy, pointEnvironment, runOnce, startTraining } from "../support/learning.js";

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function explorerOf({ learner }) {
  const { program, weights } = learner.explorer();
  const explorer = new Explorer(structuredClone(program), 0);
  explorer.setWeights(await weights());
  return explorer;
}

function actionsOf(explorer, atRandom) {
  return Array.from({ length: 50_000 }, () => (explorer.act(atRandom), explorer.action[0]));
}

it.each([0, 0.8])(
  "exploration centres on the policy, with a correlation of %s from step to step",
  async (noiseCorrelation) => {
    const training = await startTraining(pointEnvironment({ copies: 2 }), {
      noiseCorrelation,
      normalizeObservations: true,
    });
    const explorer = await explorerOf(await advanceTo(training, 30));
    explorer.observation.set([0.5, 50]);
    const centre = Math.atanh(actionFor(await exportedPolicy(training), [0.5, 50])[0]);
    const offsets = actionsOf(explorer).map((action) => Math.atanh(action) - centre);
    const lagged = mean(offsets.slice(1).map((offset, step) => offset * offsets[step]));
    expect(Math.abs(mean(offsets))).toBeLessThan(0.05);
    expect(lagged / mean(offsets.map((offset) => offset ** 2))).toBeCloseTo(noiseCorrelation, 1);
  },
);

it.each([0, 0.9])("the warm-up spreads evenly over the actions at a correlation of %s", async (noiseCorrelation) => {
  const actions = actionsOf(await explorerOf(await startTraining(pointEnvironment(), { noiseCorrelation })), true);
  for (const edge of [-0.5, 0, 0.5]) {
    expect(mean(actions.map((action) => Number(action < edge)))).toBeCloseTo((edge + 1) / 2, 1);
  }
});

it("the smoothness loss is the mean squared change of action along a transition, times the temperature", async () => {
  const { penalty } = await runOnce((state) => {
    const policyAt = (means) => new SquashedGaussian(tf.concat([means, tf.zerosLike(means)], 1));
    const [now, next] = [
      [
        [0, 0.5],
        [0.2, 0.2],
      ],
      [
        [0.1, 0.3],
        [0.2, -0.2],
      ],
    ].map((rows) => tf.tensor2d(rows.map((row) => row.map(Math.atanh))));
    const [value] = actorPenalties(
      { smoothness: 3 },
      { nextObservations: next },
      tf.scalar(0.5),
      policyAt(now),
      policyAt,
    );
    state.write({ name: "penalty", shape: [] }, value);
  });
  expect(penalty[0]).toBeCloseTo((3 * 0.5 * (0.01 + 0.04 + 0.16)) / 2, 5);
});
