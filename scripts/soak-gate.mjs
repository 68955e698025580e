// Runs hostile commands, jitter and delay through the gate, judged by the independent checker.
// Usage: node scripts/soak-gate.mjs [TICKS] [FIRST_SEED]
import { createRobotState } from "../dist/src/core/driver.js";
import { Random } from "../dist/src/core/random.js";
import { Gate } from "../dist/src/safety/gate.js";
import { hostileRun } from "../test/support/hostile-run.mjs";

const TICKS_PER_ROBOT = 10_000;
const [ticks = 10_000_000, firstSeed = 0] = process.argv.slice(2).map(Number);
const robots = Math.ceil(ticks / TICKS_PER_ROBOT);
const engaged = {};
let breaches = 0;

for (let seed = firstSeed; seed < firstSeed + robots; seed++) {
  try {
    const gate = hostileRun({ Gate, createRobotState, Random }, seed, TICKS_PER_ROBOT);
    for (const [limit, count] of Object.entries(gate.engagedCounts())) engaged[limit] = (engaged[limit] ?? 0) + count;
  } catch (error) {
    breaches++;
    console.error(`Seed ${seed}: ${error.message}`);
  }
}
console.log(JSON.stringify({ ticks: robots * TICKS_PER_ROBOT, robots, breaches, engaged }));
process.exitCode = breaches === 0 ? 0 : 1;
