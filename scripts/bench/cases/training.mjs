// Textbook SAC end to end (2×256, batch 256, one update a step), after the random steps and with no evaluation.
import { train } from "../../../dist/src/workflows/train.js";
import { inScratchFolder, inTurns, startPeer } from "../harness.mjs";

const seconds = 4;
const rounds = 3;
/** 5,000 random steps, and then enough to warm up. */
const firstTimedStep = 5200;
const tasks = [
  { id: "HalfCheetah-v5", overSbx: 2, overSb3: 5 },
  { id: "Hopper-v5", overSbx: 2, overSb3: 5 },
  { id: "Humanoid-v5", overSbx: 1.5, overSb3: 3 },
];

async function ourRate(id) {
  const stop = new AbortController();
  let startMs, rate;
  function onProgress({ steps }) {
    if (steps < firstTimedStep) return;
    startMs ??= performance.now();
    const elapsed = (performance.now() - startMs) / 1000;
    if (elapsed < seconds) return;
    rate ??= (steps - firstTimedStep) / elapsed;
    stop.abort();
  }
  const experiment = { env: id, preset: "plain", steps: 100_000, evaluation: { every: 100_000 } };
  await inScratchFolder((out) => train(experiment, { out, device: "cpu", onProgress, signal: stop.signal }));
  return rate;
}

export default async function training() {
  const rows = [];
  for (const { id, overSbx, overSb3 } of tasks) {
    const sbx = await startPeer("sac_training", { id, library: "sbx" });
    const sb3 = await startPeer("sac_training", { id, library: "stable_baselines3" });
    const measurements = [() => ourRate(id), () => sbx.measure(seconds), () => sb3.measure(seconds)];
    const [ours, sbxRate, sb3Rate] = await inTurns(measurements, rounds);
    sbx.close();
    sb3.close();
    const row = { name: `Plain SAC, ${id}`, unit: "steps/s", ours };
    rows.push({ ...row, peer: "SBX", theirs: sbxRate, atLeast: overSbx });
    rows.push({ ...row, peer: "Stable-Baselines3", theirs: sb3Rate, atLeast: overSb3 });
  }
  return rows;
}
