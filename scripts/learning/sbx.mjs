// SBX as a peer in learning: its curves, and the seconds that a step takes it.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { packagePath } from "../../dist/src/core/package.js";
import { presets } from "../../dist/src/learn/presets.js";
import { sacSettingsSchema } from "../../dist/src/learn/settings.js";
import { median } from "../../dist/src/core/numbers.js";
import { pythonWith } from "../python-tools.mjs";

/** The default preset, as far as SBX takes it. It lacks only the unit weights. */
export function ourSettingsForSbx() {
  const { copies } = presets.fast;
  const sac = sacSettingsSchema.parse(presets.fast.sac);
  // It makes a whole number of updates in a call, and fewer calls cost it less.
  const updates = Math.max(10, copies * sac.updatesPerStep);
  return {
    copies,
    normalizeObservations: sac.normalizeObservations,
    normalizeRewards: sac.normalizeRewards,
    entropyPerDimension: sac.targetEntropyPerDimension,
    arguments: {
      learning_rate: sac.learningRate,
      learning_starts: sac.randomSteps,
      batch_size: sac.batchSize,
      tau: sac.targetAveraging,
      gamma: sac.discount,
      train_freq: updates / (copies * sac.updatesPerStep),
      gradient_steps: updates,
      policy_delay: sac.policyDelay,
      n_steps: sac.nStep,
      ent_coef: `auto_${sac.temperature}`,
      policy_kwargs: { net_arch: { pi: sac.actorHidden ?? sac.hidden, qf: sac.hidden }, layer_norm: sac.layerNorm },
    },
  };
}

export async function sbxCurve(settings, isDone = () => false) {
  const script = packagePath("scripts/bench/peers/sbx_curve.py");
  const child = spawn(await pythonWith("peers"), [script, JSON.stringify(settings)], {
    env: { ...process.env, JAX_PLATFORMS: "cpu", CUDA_VISIBLE_DEVICES: "" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const curve = [];
  for await (const line of createInterface({ input: child.stdout })) {
    curve.push(JSON.parse(line));
    if (isDone(curve)) break;
  }
  child.kill();
  if (!isDone(curve) && !(curve.at(-1)?.steps >= settings.steps))
    throw new Error(`SBX stopped early on ${settings.id}.`);
  return curve;
}

/** In its steady state, so that its start-up and compiling are not held against it. */
export async function sbxSecondsPerStep(settings) {
  const every = settings.copies ? 2000 : 200;
  const curve = await sbxCurve({ ...settings, every, steps: 5 * every, evaluates: false });
  return median([2, 3, 4].map((index) => (curve[index].seconds - curve[index - 1].seconds) / every));
}
