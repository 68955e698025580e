// The sample-efficient preset beside textbook SAC, and the default on two tasks that it was not tuned on.
//   node scripts/learning/presets.mjs [ID:PRESET:SEED]...
// Each run is kept in reports/learning. Delete its file to make it again.
import { packagePath } from "../../dist/src/core/package.js";
import { evaluate, train } from "../../dist/src/index.js";
import { inScratchFolder } from "../bench/harness.mjs";
import { kept, printTable, readKept, recording, rounded } from "./curves.mjs";
import { plot } from "./plot.mjs";

const plotted = ["Hopper-v5", "Walker2d-v5"];
const runs = [
  ...plotted.flatMap((id) => [
    ...[1, 2].map((seed) => [id, "sample-efficient", seed, 50_000]),
    [id, "plain", 1, 50_000],
  ]),
  ["Humanoid-v5", "fast", 1, 100_000],
  ["Humanoid-v5", "plain", 1, 25_000],
  ["LunarLanderContinuous-v3", "fast", 1, 60_000],
  ["LunarLanderContinuous-v3", "plain", 1, 25_000],
].map(([id, preset, seed, steps]) => ({
  id,
  preset,
  seed,
  steps,
  file: packagePath("reports/learning", id, `${preset}.${seed}.json`),
}));

const named = process.argv.slice(2);
for (const { id, preset, seed, steps, file } of runs) {
  if (named.length > 0 && !named.includes(`${id}:${preset}:${seed}`)) continue;
  await kept(file, () =>
    inScratchFolder(async (out) => {
      const curve = [];
      const experiment = { env: id, preset, seed, steps, threads: 1, evaluation: { every: 5000 } };
      const before = process.cpuUsage();
      const { policy } = await train(experiment, { out, device: "cpu", ...recording(curve) });
      const { user, system } = process.cpuUsage(before);
      return { curve, cpuSeconds: (user + system) / 1e6, score: (await evaluate(policy, { episodes: 20 })).meanReturn };
    }),
  );
}

const done = runs.map((run) => ({ ...run, ...readKept(run.file) })).filter(({ curve }) => curve);
printTable(
  ["Task", "Preset", "Seed", "Steps", "Return", "The learner's CPU seconds"],
  done.map(({ id, preset, seed, steps, score, cpuSeconds }) => [
    id,
    preset,
    seed,
    ...[steps, score, cpuSeconds].map(rounded),
  ]),
);
const lineOf = ({ preset, curve }) => ({
  name: preset,
  points: curve.map((point) => [point.steps / 1000, point.return]),
});
const panels = plotted.map((title) => ({ title, lines: done.filter(({ id }) => id === title).map(lineOf) }));
plot(
  packagePath("docs/images/presets.svg"),
  panels.filter(({ lines }) => lines.length > 0),
  { xLabel: "thousands of steps" },
);
