// Records scripted demonstrations of the cube push, in simulation and through the gate.
//   node scripts/push-demonstrations.mjs FOLDER [COUNT] [SEED]
import { Config } from "../dist/src/config/config.js";
import { packagePath } from "../dist/src/core/package.js";
import { recordScripted } from "../dist/src/workflows/scripted-demonstrations.js";
import { resolveRobotSource } from "../dist/src/workflows/robot-environment.js";
import { pushCube } from "./push-script.mjs";

const [out, count = "20", seed = "1000000"] = process.argv.slice(2);
if (!out || !/^[1-9]\d*$/.test(count) || !/^\d+$/.test(seed)) {
  console.error("Usage: node scripts/push-demonstrations.mjs FOLDER [COUNT] [SEED]");
  process.exit(2);
}
const { source } = resolveRobotSource(Config.fromFile(packagePath("configs/experiments/so101-push.yaml")));
const options = { out, episodes: Number(count), seed: Number(seed), task: "Push the cube to the goal" };
const { attempts, ticks } = await recordScripted(source, pushCube, { ...options, report: console.error });
console.log(`Recorded ${count} successes, of ${attempts} attempts and ${ticks} ticks in all, in ${out}`);
