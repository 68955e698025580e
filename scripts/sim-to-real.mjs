// node scripts/sim-to-real.mjs NOMINAL_POLICY [GOALS]: identifies a virtual serial SO-101 that has hidden changes,
// retrains the reach task on the fit, and runs both policies there in real time, on the same goals.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parse, stringify } from "yaml";
import { packagePath } from "../dist/src/core/package.js";
import { inScratchFolder } from "./bench/harness.mjs";
import { withSimulation } from "./bench/virtual-bus.mjs";

const hidden = ["--delay", "60 ms", "--payload", "100 g", "--gain", "0.5", "--backlash", "1 deg"];
const [nominal, goals = "100"] = process.argv.slice(2);
if (!nominal) {
  console.error("Usage: node scripts/sim-to-real.mjs NOMINAL_POLICY [GOALS]");
  process.exit(2);
}

async function reins(...args) {
  const command = [packagePath("dist/src/cli/main.js"), ...args, "--json"];
  return JSON.parse(await text(spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] }).stdout));
}

await inScratchFolder(async (folder) => {
  const onArm = (changes, ...args) =>
    withSimulation(
      packagePath("configs/robots/so101.yaml"),
      "feetech",
      ({ robot }) => {
        writeFileSync(robot, stringify({ ...parse(readFileSync(robot, "utf8")), ...changes }));
        return reins(...args, "--robot", robot, "--arm", "--fault-dir", folder);
      },
      hidden,
    );
  const experiment = packagePath("configs/experiments/so101-reach.yaml");
  const fit = await onArm({}, "identify", "--experiment", experiment, "--out", join(folder, "fit"));
  console.log(
    `Delay ${fit.delaySeconds.toFixed(3)} s, payload ${fit.payloadKg.toFixed(3)} kg, latency ${fit.latencySeconds} s`,
  );
  console.log(`Gains ${fit.joints.map(({ gain }) => gain.toFixed(2)).join(", ")}`);
  console.log(`Held-out error ${fit.errorBefore.toFixed(4)} rad before, ${fit.errorAfter.toFixed(4)} after`);

  const { policy } = await reins("train", fit.experiment, "--out", join(folder, "run"));
  const { latencySeconds } = fit;
  const runs = await Promise.all(
    [nominal, policy].map((path) => onArm({ latencySeconds }, "run", path, "--random-goals", goals)),
  );
  runs.forEach(({ successRate, ticks, missedDeadlines, fault }, at) => {
    const score = `${Math.round(100 * successRate)}% of ${goals} goals, with ${missedDeadlines} of ${ticks} ticks missed`;
    console.log(`${["Nominal", "Retrained"][at]}: ${score}${fault ? `. Stopped: ${fault.message}` : ""}`);
  });
  if (!(runs[1].successRate >= 0.9)) process.exitCode = 1;
});
