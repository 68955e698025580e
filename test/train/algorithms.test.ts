import { join } from "node:path";
import { expect, it } from "vitest";
import { evaluate, InputError, loadPolicy, resume, train } from "../../src/index.js";
import { resolveExperiment } from "../../src/workflows/experiment.js";
import { scratchFolder } from "../support/cli.js";

it.each([
  [{ td3: { critics: 1 } }, /td3: the algorithm is sac. To use these, add algorithm: td3/],
  [{ algorithm: "ppo", ppo: { epoch: 3 } }, /ppo.epoch: unknown key. Did you mean "epochs"/],
  [{ algorithm: "trpo" }, /algorithm: .*ppo/],
  [{ sac: { criticBins: 51 } }, /sac.criticBins: .*normalizeRewards/],
  [{ sac: { batchNorm: true } }, /sac.batchNorm: it needs criticBins/],
  [{ preset: "sample-efficient", sac: { valueNetwork: true } }, /cannot go with criticBins/],
])("%j is refused before anything starts", async (written, message) => {
  const error = await resolveExperiment({ env: "Pendulum-v1", ...written }, []).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

it("a discrete run resumes with its algorithm, and its policy keeps the action repeat", async () => {
  const out = join(scratchFolder(), "run");
  const evaluations = [];
  const ppo = { hidden: [8], rolloutSteps: 10, epochs: 2 };
  const experiment = { env: "CartPole-v1", actionRepeat: 2, algorithm: "ppo", ppo, steps: 50, copies: 2 };
  await train(experiment, { out, device: "cpu" });
  const run = await resume(out, { steps: 110, device: "cpu", onEvaluation: (_, steps) => evaluations.push(steps) });
  // Five rollouts of 20 steps, each assessed once and gone through twice.
  expect([run.updates, evaluations]).toEqual([15, [110]]);

  const policy = await loadPolicy(run.policy);
  expect(policy.spec.action.choices).toBe(2);
  let decisions = 0;
  const counted = { ...policy, act: (...arrays) => (decisions++, policy.act(...arrays)) };
  // CartPole pays 1 for each of its own steps.
  const { meanReturn } = await evaluate(counted, { env: "CartPole-v1", episodes: 1 });
  expect(decisions).toBe(Math.ceil(meanReturn / 2));
});
