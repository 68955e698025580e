// How soon the default preset reaches the return that SBX's default SAC has at 100,000 steps.
//   node scripts/learning/time-to-return.mjs [--curves-only] [ID]...
// SBX's curves are kept in reports/learning, and take about an hour to make again. They are counted in steps, so they
// may be made on a busy machine. Times are measured afresh, task by task, and need a quiet one.
import { parseArgs } from "node:util";
import { packagePath } from "../../dist/src/core/package.js";
import { median } from "../../dist/src/core/numbers.js";
import { curveOf, keep, kept, printTable, readKept, rounded } from "./curves.mjs";
import { plot } from "./plot.mjs";
import { ourSettingsForSbx, sbxCurve, sbxSecondsPerStep } from "./sbx.mjs";

const tasks = ["HalfCheetah-v5", "Hopper-v5", "Walker2d-v5", "Ant-v5"];
/** Textbook SAC's returns at 100,000 steps: ours on HalfCheetah, and published ones. One poor run of SBX must not lower the bar. */
const leastTargets = { "HalfCheetah-v5": 4618, "Hopper-v5": 1103, "Walker2d-v5": 690, "Ant-v5": 747 };
const targetOf = (id, curve) => Math.max(curve.at(-1).return, leastTargets[id] ?? -Infinity);
const [every, mostSteps] = [5000, 250_000];
const fileFor = (id, name) => packagePath("reports/learning", id, `${name}.json`);
const { values, positionals } = parseArgs({ allowPositionals: true, options: { "curves-only": { type: "boolean" } } });

/** An Ant that has learned nothing stands still and scores near 1,000, so its curve must come up from below. */
function arrival(id, curve, target) {
  const from = id === "Ant-v5" ? curve.findIndex((point) => point.return < target) : 0;
  return from < 0 ? undefined : curve.slice(from).find((point) => point.return >= target);
}

for (const id of positionals.length > 0 ? positionals : tasks) {
  const theirs = await kept(fileFor(id, "sbx-default"), () => sbxCurve({ id, every, steps: 100_000 }));
  const isDone = (curve) => arrival(id, curve, targetOf(id, theirs)) !== undefined;
  const tuned = { id, ...ourSettingsForSbx() };
  await kept(fileFor(id, "sbx-our-settings"), () => sbxCurve({ ...tuned, every, steps: mostSteps }, isDone));
  if (values["curves-only"]) continue;
  const ours = (seed) => curveOf({ env: id, seed, steps: mostSteps, evaluation: { every } }, { isDone });
  const [first, sbxStep, second] = [await ours(1), await sbxSecondsPerStep({ id }), await ours(2)];
  const [tunedStep, third] = [await sbxSecondsPerStep(tuned), await ours(3)];
  keep(fileFor(id, "timed"), { ours: [first, second, third], sbxStep, tunedStep });
}

const results = tasks.flatMap((id) => {
  const [theirs, tuned, timed] = ["sbx-default", "sbx-our-settings", "timed"].map((name) =>
    readKept(fileFor(id, name)),
  );
  if (!timed) return [];
  const clocked = (curve, step) => curve.map((point) => ({ ...point, seconds: point.steps * step }));
  const curves = { SBX: [clocked(theirs, timed.sbxStep)], "SBX, our settings": [clocked(tuned, timed.tunedStep)] };
  return { id, target: targetOf(id, theirs), curves: { Reins: timed.ours, ...curves } };
});
if (results.length === 0) process.exit();

const ratioOf = ({ curves }, peer) =>
  curves[peer][0].at(-1).seconds / median(curves.Reins.map((curve) => curve.at(-1).seconds));
const peers = ["SBX", "SBX, our settings"];
const rows = results.map((result) => {
  const { id, target, curves } = result;
  const end = (curve) =>
    `${curve.at(-1).steps >= mostSteps ? "not by " : ""}${curve.at(-1).seconds.toFixed(curve.at(-1).seconds < 10 ? 1 : 0)} s (${curve.at(-1).steps / 1000}k)`;
  const times = Object.values(curves).map((seeds) => seeds.map(end).join(", "));
  return [id, rounded(target), ...times, ...peers.map((peer) => `${ratioOf(result, peer).toFixed(1)}×`)];
});
const geometricMean = (peer) =>
  results.reduce((product, result) => product * ratioOf(result, peer), 1) ** (1 / results.length);
printTable(
  ["Task", "Return", "Reins, three seeds", ...peers, "Sooner than SBX", "than with our settings"],
  [...rows, ["Geometric mean", "", "", "", "", ...peers.map((peer) => `${geometricMean(peer).toFixed(1)}×`)]],
);
const panels = results.map(({ id, target, curves }) => ({
  title: id,
  target,
  lines: Object.entries(curves).flatMap(([name, seeds]) =>
    seeds.map((curve) => ({ name, points: curve.map((point) => [point.seconds, point.return]) })),
  ),
}));
plot(packagePath("docs/images/time-to-return.svg"), panels, { xLabel: "seconds", logX: true });
