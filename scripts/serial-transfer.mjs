// node scripts/serial-transfer.mjs POLICY [ROBOT.yaml] [GOALS]: a policy's success on the same goals, first in the
// simulator directly, and then in real time through the Feetech driver and a pseudo-terminal.
import { packagePath } from "../dist/src/core/package.js";
import { startRun } from "../dist/src/index.js";
import { inScratchFolder } from "./bench/harness.mjs";
import { withSimulation } from "./bench/virtual-bus.mjs";

const largestGapPoints = 5;
const [policy, robot = packagePath("configs/robots/so101.yaml"), goals = "100"] = process.argv.slice(2);
if (!policy) {
  console.error("Usage: node scripts/serial-transfer.mjs POLICY [ROBOT.yaml] [GOALS]");
  process.exit(2);
}

/** Jumps to each deadline, since the simulator alone need not wait for real time. */
const jumpingClock = {
  seconds: 0,
  now: () => jumpingClock.seconds,
  wakeAt(seconds, wake) {
    setImmediate(() => {
      jumpingClock.seconds = seconds;
      wake();
    });
  },
};

async function successPercent(label, options) {
  const { successRate, ticks, missedDeadlines, fault } = await inScratchFolder(
    async (faultFolder) =>
      (await startRun(policy, { ...options, arm: true, randomGoals: Number(goals), faultFolder })).finished,
  );
  const percent = Math.round(100 * successRate);
  console.log(`${label}: ${percent}% of ${goals} goals, with ${missedDeadlines} of ${ticks} ticks missed`);
  if (fault) throw new Error(`The run was stopped: ${fault.message}`);
  return percent;
}

const direct = await successPercent("Direct", { robot, clock: jumpingClock });
const serial = await withSimulation(robot, "feetech", (bus) =>
  successPercent("Through the Feetech driver", { robot: bus.robot }),
);
if (Math.abs(direct - serial) > largestGapPoints) process.exitCode = 1;
