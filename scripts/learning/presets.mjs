// The presets side by side at 50,000 steps, and the default on two tasks that it was not tuned on.
//   node scripts/learning/presets.mjs [ID:PRESET]...
// Each run is kept in reports/learning. Delete its file to make it again.
import { packagePath } from "../../dist/src/core/package.js";
import { evaluate, train } from "../../dist/src/index.js";
import { inScratchFolder } from "../bench/harness.mjs";
import { kept, printTable, readKept, recording, rounded } from "./curves.mjs";
import { plot } from "./plot.mjs";

/** The steps that each preset gets. */
const tasks = {
  "Hopper-v5": { "sample-efficient": 50_000, plain: 50_000 },
  "Walker2d-v5": { "sample-efficient": 50_000, plain: 50_000 },
  "Humanoid-v5": { fast: 100_000, plain: 25_000 },
  "LunarLanderContinuous-v3": { fast: 60_000, plain: 25_000 },
};
const fileFor = (id, preset) => packagePath("reports/learning", id, `${preset}.json`);
const all = Object.entries(tasks).flatMap(([id, steps]) => Object.keys(steps).map((preset) => `${id}:${preset}`));

for (const [id, preset] of (process.argv.length > 2 ? process.argv.slice(2) : all).map((run) => run.split(":"))) {
  await kept(fileFor(id, preset), () =>
    inScratchFolder(async (out) => {
      const curve = [];
      const experiment = {
        env: id,
        preset,
        seed: 1,
        steps: tasks[id][preset],
        threads: 1,
        evaluation: { every: 5000 },
      };
      const before = process.cpuUsage();
      const { policy } = await train(experiment, { out, device: "cpu", ...recording(curve) });
      const { user, system } = process.cpuUsage(before);
      return { curve, cpuSeconds: (user + system) / 1e6, score: (await evaluate(policy, { episodes: 20 })).meanReturn };
    }),
  );
}

const runsOf = (id) =>
  Object.keys(tasks[id]).flatMap((name) =>
    readKept(fileFor(id, name)) ? { name, ...readKept(fileFor(id, name)) } : [],
  );
const done = Object.keys(tasks).filter((id) => runsOf(id).length > 0);
printTable(
  ["Task", "Steps", "Preset", "Return", "The learner's CPU seconds"],
  done.flatMap((id) =>
    runsOf(id).map((run) => [id, rounded(tasks[id][run.name]), run.name, rounded(run.score), rounded(run.cpuSeconds)]),
  ),
);
const linesOf = (id) =>
  runsOf(id).map(({ name, curve }) => ({ name, points: curve.map((point) => [point.steps / 1000, point.return]) }));
plot(
  packagePath("docs/images/presets.svg"),
  done.map((id) => ({ title: id, lines: linesOf(id) })),
  { xLabel: "thousands of steps" },
);
