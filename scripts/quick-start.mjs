// `npm start`: trains the SO-101 to reach, scores it, and drives it through the Feetech driver on a virtual bus.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { relative } from "node:path";
import { packagePath } from "../dist/src/core/package.js";
import { startSimulation } from "../dist/src/workflows/simulate.js";

const unseenGoals = 100;
const realTimeGoals = 10;
const robot = packagePath("configs/robots/so101.yaml");
const experiment = packagePath("configs/experiments/so101-reach.yaml");

class CommandFailed extends Error {}

const shown = (path) => relative(process.cwd(), path);
const percent = (share) => `${Math.round(100 * share)}%`;

/** Runs a `reins` command as a user would, with its progress on show, and returns its result. */
async function reins(...args) {
  console.log(`$ npx reins ${args.join(" ")}`);
  const child = spawn(process.execPath, [packagePath("dist/src/cli/main.js"), ...args, "--json"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [output, [status]] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
  if (status !== 0 || interrupted) {
    process.exitCode = status || 1;
    throw new CommandFailed();
  }
  return JSON.parse(Buffer.concat(output).toString().trim().split("\n").at(-1));
}

async function quickStart() {
  console.log("\n1. Training the simulated arm to reach a goal.");
  const training = await reins("train", shown(experiment));
  const policy = shown(training.policy);

  console.log(`\n2. Trying ${unseenGoals} goals that it has not seen, from random poses, behind the safety gate.`);
  const evaluation = await reins("eval", policy, "--episodes", unseenGoals);

  console.log(`\n3. Trying ${realTimeGoals} goals in real time, through the Feetech driver and a virtual servo bus.`);
  const bus = await startSimulation({ robot });
  const run = await reins("run", policy, "--robot", bus.robot, "--arm", "--random-goals", realTimeGoals).finally(
    bus.close,
  );

  const reached = Math.round(run.successRate * realTimeGoals);
  console.log(`
Trained for ${training.steps.toLocaleString("en")} steps in ${Math.round(training.seconds)} s: ${policy}
Through the serial driver: ${reached} of ${realTimeGoals} goals, and ${run.missedDeadlines} of ${run.ticks} ticks missed.
Success rate: ${percent(evaluation.successRate)} of ${unseenGoals} unseen goals within 2 cm.

To watch it: npx reins eval ${policy} --view`);
}

// Ctrl-C reaches the running command too. Waiting lets it save its checkpoint or stop the arm.
let interrupted = false;
process.on("SIGINT", () => (interrupted = true));

await quickStart().catch((error) => {
  if (!(error instanceof CommandFailed)) throw error;
});
