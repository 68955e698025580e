// Trains each form of SAC and each of its neighbours until it passes its mark over 100 episodes, or runs out of steps.
//   node scripts/learning/family.mjs [NAME]...
import { readdirSync } from "node:fs";
import { packagePath } from "../../dist/src/core/package.js";
import { evaluate, resume, train } from "../../dist/src/index.js";
import { resolveExperiment } from "../../dist/src/workflows/experiment.js";
import { inScratchFolder } from "../bench/harness.mjs";
import { recording, rounded } from "./curves.mjs";

const marks = { "Pendulum-v1": -200, "CartPole-v1": 475, "InvertedPendulum-v5": 950 };
const shipped = (name) => packagePath("configs/experiments/family", `${name}.yaml`);
const option = (...set) => ({ file: shipped("sac"), set });

const runs = {
  ...Object.fromEntries(
    readdirSync(packagePath("configs/experiments/family"))
      .map((file) => file.replace(".yaml", ""))
      .map((name) => [name, { file: shipped(name), set: [] }]),
  ),
  "sac-gumbel": { file: shipped("sac-discrete"), set: ["sac.discrete=gumbel"] },
  "dqn-plain": { file: shipped("dqn"), set: ["dqn.double=false"] },
  "dqn-dueling": { file: shipped("dqn"), set: ["dqn.dueling=true"] },
  valueNetwork: option("sac.valueNetwork=true"),
  deterministicActor: option("sac.deterministicActor=true"),
  priorities: option("sac.priorities={}"),
  targetPeriod: option("sac.targetAveraging=1", "sac.targetPeriod=100"),
  linearSchedule: option("sac.schedule={ steps: 30000 }"),
  cosineSchedule: option("sac.schedule={ steps: 30000, shape: cosine }"),
  gradientClip: option("sac.gradientClip=0.5"),
  actionRepeat: option("actionRepeat=2", "steps=15000"),
  rewardScale: option("sac.rewardScale=5"),
  dropTerminalPenalty: option("sac.dropTerminalPenalty=true"),
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(runs)) {
  const { file, set } = runs[name];
  const { environment, settings } = await resolveExperiment(file, set);
  const mark = marks[environment.env];
  await inScratchFolder(async (out) => {
    let run, score;
    do {
      const options = { threads: 1, device: "cpu", ...recording([], (curve) => curve.at(-1).return >= mark) };
      run = await (run ? resume(out, options) : train(file, { ...options, set, out }));
      score = (await evaluate(run.policy, { episodes: 100 })).meanReturn;
    } while (score < mark && run.steps < settings.steps);
    console.log(
      `${name}: ${environment.env} ${rounded(score)} at step ${rounded(run.steps)}${score < mark ? ", MISSED" : ""}`,
    );
    if (score < mark) process.exitCode = 1;
  });
}
