// How often a policy meets its goals over ROS, in real time, beside direct simulation.
// Usage: node scripts/ros-success.mjs POLICY ROBOT.yaml [GOALS]
import { evaluate, startRun, startSimulation } from "../dist/src/index.js";

const [policy, robot, count = "100"] = process.argv.slice(2);
const goals = Number(count);
const direct = await evaluate(policy, { episodes: goals, seed: 0 });

const simulation = await startSimulation({ robot, as: "ros", port: 0 });
try {
  const run = await startRun(policy, { robot: simulation.robot, arm: true, randomGoals: goals, report: console.error });
  const { successRate, ticks, missedDeadlines, fault } = await run.finished;
  console.log(
    JSON.stringify({ goals, direct: direct.successRate, overRos: successRate, ticks, missedDeadlines, fault }),
  );
  if (fault || successRate < direct.successRate - 0.05) process.exitCode = 1;
} finally {
  await simulation.close();
}
