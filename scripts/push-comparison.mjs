// Trains the cube push with and without 20 demonstrations, and by cloning alone, on three seeds each.
//   node scripts/push-comparison.mjs [STEPS]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { packagePath } from "../dist/src/core/package.js";
import { evaluate, train } from "../dist/src/index.js";
import { inScratchFolder } from "./bench/harness.mjs";

await inScratchFolder(async (folder) => {
  const demos = join(folder, "demonstrations");
  execFileSync(process.execPath, [packagePath("scripts/push-demonstrations.mjs"), demos], { stdio: "inherit" });
  const ways = {
    "SAC with demonstrations": { demos },
    "SAC alone": {},
    "Behaviour cloning alone": { demos, steps: 0, set: ["sac.cloningUpdates=2000"] },
  };
  for (const seed of [0, 1, 2]) {
    for (const [name, { set = [], ...options }] of Object.entries(ways)) {
      const run = await train(packagePath("configs/experiments/so101-push.yaml"), {
        steps: Number(process.argv[2] ?? 10_000),
        ...options,
        seed,
        set: [...set, "evaluation.episodes=0"],
        threads: 1,
        out: join(folder, `${name} ${seed}`),
      });
      const { successRate } = await evaluate(run.policy, { episodes: 100 });
      console.log(`${name}, seed ${seed}: ${Math.round(100 * successRate)}% after ${run.steps} steps`);
    }
  }
});
