// Trains each config in configs/experiments/published until it has the published return over 100 episodes, or for 90 minutes.
//   node scripts/learning/published.mjs [--threads N] [--report-only] [NAME]...
// Runs are kept in reports/learning, and go on from there. NAME.2 is a task's second try, with the next seed.
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { packagePath } from "../../dist/src/core/package.js";
import { evaluate, resume, train } from "../../dist/src/index.js";
import { keep, printTable, readKept, recording, rounded } from "./curves.mjs";
import { plot } from "./plot.mjs";

const targets = {
  "half-cheetah": 12_139,
  walker2d: 5007,
  hopper: 3542,
  ant: 5850,
  humanoid: 5489,
  swimmer: 300,
  "bipedal-walker-hardcore": 280,
};
const mostSeconds = 90 * 60;
const folderFor = (name) => packagePath("reports/learning/published", name);
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: "string" }, "report-only": { type: "boolean" } },
});
const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupt.abort());

async function trainToTarget(name) {
  const [task, attempt = 1] = name.split(".");
  const out = folderFor(name);
  const result = readKept(`${out}.json`) ?? { curve: [] };
  // A short evaluation that passes is only a reason to make the long one.
  const isWorthScoring = (curve) => curve.at(-1).return >= targets[task] || curve.at(-1).seconds >= mostSeconds;
  while (!result.isOver && !interrupt.signal.aborted) {
    const hooks = recording(result.curve, (curve) => {
      keep(`${out}.json`, result);
      return isWorthScoring(curve);
    });
    const signal = AbortSignal.any([hooks.signal, interrupt.signal]);
    const options = { ...hooks, signal, device: "cpu", threads: values.threads && Number(values.threads) };
    const config = packagePath("configs/experiments/published", `${task}.yaml`);
    const run = await (existsSync(out) ? resume(out, options) : train(config, { ...options, out, seed: attempt - 1 }));
    if (interrupt.signal.aborted) return;
    const { meanReturn, stdReturn } = await evaluate(run.policy, { episodes: 100 });
    const { seconds } = result.curve.at(-1);
    result.scored = { meanReturn, stdReturn, steps: run.steps, seconds };
    result.isOver = meanReturn >= targets[task] || seconds >= mostSeconds || !run.interrupted;
    keep(`${out}.json`, result);
    console.error(`${name}: ${rounded(meanReturn)} at step ${run.steps}, after ${rounded(seconds)} s`);
  }
}

if (!values["report-only"])
  for (const name of positionals.length > 0 ? positionals : Object.keys(targets)) await trainToTarget(name);

const triesOf = (task) =>
  [task, `${task}.2`].flatMap((name, index) => {
    const result = readKept(`${folderFor(name)}.json`);
    return result ? { ...result, name: ["first try", "second try"][index] } : [];
  });
const begun = Object.keys(targets).filter((task) => triesOf(task).length > 0);
const rowOf = (task, { name, isOver, scored, curve }) => {
  const { steps, seconds } = isOver ? scored : curve.at(-1);
  const score = isOver
    ? `${rounded(scored.meanReturn)} ± ${rounded(scored.stdReturn)}`
    : `unfinished, near ${rounded(curve.at(-1).return)}`;
  return [`${task}, ${name}`, rounded(targets[task]), score, rounded(steps), (seconds / 60).toFixed(1)];
};
printTable(
  ["Run", "Target", "Return", "Steps", "Minutes"],
  begun.flatMap((task) => triesOf(task).map((run) => rowOf(task, run))),
);
const linesOf = (task) =>
  triesOf(task).map(({ name, curve }) => ({ name, points: curve.map((point) => [point.seconds / 60, point.return]) }));
const panels = begun.map((task) => ({ title: task, target: targets[task], lines: linesOf(task) }));
plot(packagePath("docs/images/published-returns.svg"), panels, { xLabel: "minutes" });
