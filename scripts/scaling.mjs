// The figures of docs/scaling.md. Run it on an idle machine: node scripts/scaling.mjs [simulation|training|costs|ray]...
import { availableParallelism, cpus } from "node:os";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { median } from "../dist/src/core/numbers.js";
import { Random } from "../dist/src/core/random.js";
import { openEnvironment, train } from "../dist/src/index.js";
import { resolveExperiment } from "../dist/src/workflows/experiment.js";
import { rayAddress, startCluster } from "../test/support/ray-cluster.mjs";
import { inScratchFolder } from "./bench/harness.mjs";

const reach = fileURLToPath(new URL("../configs/experiments/so101-reach.yaml", import.meta.url));

/** Steps a second with random actions, resets included, by `clockMs`: the median of five spells. */
async function simulate(experiment, { clockMs = () => performance.now(), ...options }) {
  const environment = await openEnvironment((await resolveExperiment(experiment, [])).source, options);
  const { copies, action } = environment.spec;
  const random = new Random(0);
  const draw = (_, at) => random.uniform(action.low[at % action.low.length], action.high[at % action.low.length]);
  const actions = Array.from({ length: 50 }, () => Float32Array.from({ length: copies * action.low.length }, draw));
  await environment.reset(Array.from({ length: copies }, (_, copy) => copy));
  const rates = [];
  for (let calls = 0; rates.length < 5;) {
    const [startMs, first] = [clockMs(), calls];
    for (const endMs = performance.now() + 250; performance.now() < endMs;) {
      const { outcomes } = await environment.step(actions[calls++ % actions.length]);
      if (outcomes.some(Boolean))
        await environment.reset(Array.from(outcomes, (end) => (end ? random.below(1e9) : null)));
    }
    rates.push((1000 * copies * (calls - first)) / (clockMs() - startMs));
  }
  await environment.close();
  return median(rates);
}

/** Steps a second once updates are under way: the median over each 1,000 steps. */
async function learn(experiment, { copies, processes, more = [] }) {
  const stop = new AbortController();
  const rates = [];
  let [last, startMs] = [];
  function onProgress({ steps }) {
    const ms = performance.now();
    if (steps < (last?.steps ?? 1000) + 1000) return;
    if (last) rates.push((1000 * (steps - last.steps)) / (ms - last.ms));
    last = { steps, ms };
    if (ms > (startMs ??= ms) + 4000) stop.abort();
  }
  const set = [`copies=${copies}`, "sac.randomSteps=500", "evaluation.episodes=0", ...more];
  await inScratchFolder((out) =>
    train(experiment, { out, set, processes, onProgress, signal: stop.signal, device: "cpu" }),
  );
  return median(rates);
}

async function table(title, measure, rows, processCounts, options = {}) {
  console.log(`${title}, steps a second in ${processCounts.join(", ")} processes`);
  for (const [experiment, copies] of rows) {
    const cells = [];
    for (const processes of processCounts) {
      cells.push(processes > copies ? "" : Math.round(await measure(experiment, { copies, processes, ...options })));
    }
    console.log(`| ${experiment === reach ? "so101-reach" : experiment} | ${copies} | ${cells.join(" | ")} |`);
  }
}

const cheetahs = (...counts) => counts.map((copies) => ["HalfCheetah-v5", copies]);
const parts = {
  simulation: () =>
    table(
      "Simulation alone",
      simulate,
      [["Pendulum-v1", 8], ["Pendulum-v1", 64], ...cheetahs(1, 8, 64, 256), ["Humanoid-v5", 64], [reach, 48]],
      [1, 2, 4],
    ),
  training: () => table("Training", learn, [...cheetahs(10, 64), ["Humanoid-v5", 10], [reach, 48]], [1, 2]),
  async costs() {
    const clockMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
    await table("By Node's own CPU time", simulate, [...cheetahs(4), [reach, 48]], [1, 4], { clockMs });
    await table("At one update a step", learn, [...cheetahs(10), [reach, 48]], [1], { more: ["sac.updatesPerStep=1"] });
  },
  async ray() {
    const cluster = await startCluster({ cpusEach: 1 });
    await cluster.addNode();
    const child = cluster.inside(process.execPath, [fileURLToPath(import.meta.url), "insideCluster"]);
    for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout);
    await once(child, "close").finally(cluster.close);
  },
  insideCluster: () => table("Through Ray", simulate, cheetahs(8, 64), [1, 2], { ray: rayAddress }),
};

console.log(`${availableParallelism()} cores of ${cpus()[0].model}`);
for (const part of process.argv.length > 2 ? process.argv.slice(2) : ["simulation", "training", "costs", "ray"])
  await parts[part]();
