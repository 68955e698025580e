// Trains the SO-101 reach with and without smooth motion, and measures the commands that the gate lets through.
//   node scripts/learning/smoothness.mjs
import { median } from "../../dist/src/core/numbers.js";
import { packagePath } from "../../dist/src/core/package.js";
import { loadPolicy, openEnvironment, Outcome, train } from "../../dist/src/index.js";
import { inScratchFolder } from "../bench/harness.mjs";
import { printTable } from "./curves.mjs";

const episodes = 200;
const restSeconds = 0.5;
const ways = { "Smooth motion (default)": [], Without: ["sac.smoothness=0", "sac.noiseCorrelation=0"] };

const rootMeanSquare = (values) => Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);

/** For each episode: whether it succeeded, each joint's command rate at every step, and the tip's distance from the goal. */
async function play(policy) {
  const { source, observation, action } = policy.spec;
  const rateColumns = [...observation.names.keys()].filter((column) =>
    observation.names[column].includes("commandRate"),
  );
  const offsetAt = observation.names.findIndex((name) => name.includes("goalOffset"));
  const environment = await openEnvironment(source, { copies: episodes });
  const row = (all, { names }, copy) => all.subarray(copy * names.length, (copy + 1) * names.length);
  const played = Array.from({ length: episodes }, () => ({ rates: rateColumns.map(() => []), distances: [] }));
  const actions = new Float32Array(episodes * action.names.length);
  let observations = await environment.reset([...played.keys()]);
  while (played.some(({ succeeded }) => succeeded === undefined)) {
    for (const copy of played.keys()) policy.act(row(observations, observation, copy), row(actions, action, copy));
    const step = await environment.step(actions);
    for (const [copy, episode] of played.entries()) {
      if (episode.succeeded !== undefined) continue;
      const seen = row(step.observations, observation, copy);
      for (const [joint, column] of rateColumns.entries()) episode.rates[joint].push(seen[column]);
      episode.distances.push(Math.hypot(...seen.subarray(offsetAt, offsetAt + 3)));
      if (step.outcomes[copy] !== Outcome.running) episode.succeeded = step.successes[copy] === 1;
    }
    observations = await environment.reset(
      Array.from(step.outcomes, (outcome) => (outcome === Outcome.running ? null : 0)),
    );
  }
  await environment.close();
  return played;
}

const rows = [];
for (const [name, set] of Object.entries(ways)) {
  const policy = await inScratchFolder(async (out) => {
    const run = await train(packagePath("configs/experiments/so101-reach.yaml"), {
      out,
      set: [...set, "evaluation.episodes=0"],
    });
    return loadPolicy(run.policy);
  });
  const { periodSeconds } = policy.spec;
  const played = await play(policy);
  const change = (values) => values.slice(1).map((value, index) => (value - values[index]) / periodSeconds);
  const jerks = played.flatMap(({ rates }) => rates.flatMap((rate) => change(change(rate))));
  const reached = played.filter(({ succeeded }) => succeeded);
  const lastOf = (values) => values.slice(-restSeconds / periodSeconds);
  const speeds = reached.map(({ rates }) => rootMeanSquare(rates.flatMap(lastOf)));
  const spans = reached.map(({ distances }) => Math.max(...lastOf(distances)) - Math.min(...lastOf(distances)));
  const figures = [(100 * reached.length) / episodes, rootMeanSquare(jerks), median(speeds), 1000 * median(spans)];
  rows.push([name, ...figures.map((figure) => figure.toPrecision(3))]);
}
printTable(["", "Success, %", "Jerk, rad/s³", "Speed at the goal, rad/s", "The tip's wander there, mm"], rows);
