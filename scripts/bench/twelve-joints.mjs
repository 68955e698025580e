import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRobotState } from "../../dist/src/core/driver.js";
import { Random } from "../../dist/src/core/random.js";
import { inScratchFolder } from "./harness.mjs";
import { loadPolicy } from "../../dist/src/policy/load.js";
import { startRun } from "../../dist/src/workflows/run.js";
import { train } from "../../dist/src/workflows/train.js";

export const jointCount = 12;
const joints = Array.from({ length: jointCount }, (_, at) => ({
  name: `joint${at}`,
  position: [-1.5, 1.5],
  velocity: 2,
  acceleration: 15,
}));
const task = { name: "bench", seconds: 1, observe: ["position", "velocity", "lag"] };

/** A robot that costs nothing: it obeys at once, with noisy readings that keep the policy and the gate busy. */
export function instantDriver(size = jointCount) {
  const state = createRobotState(size);
  const random = new Random(0);
  const noise = Float64Array.from({ length: 1021 }, () => random.uniform(-1, 1));
  let drawn = 0;
  state.position.fill(0);
  return {
    spec: { type: "instant", physical: false, measures: ["position", "velocity"], commandTimeoutSeconds: 0 },
    state,
    read(nowSeconds) {
      for (let joint = 0; joint < size; joint++) {
        state.velocity[joint] = noise[drawn++ % noise.length];
        state.stampSeconds[joint] = nowSeconds;
      }
    },
    write: ({ values }) => state.position.set(values),
    async enable() {},
    async close() {},
  };
}

export const twelveJoints = (rate) => ({ name: "twelve", rate, joints });

/** Starts a 2×256 policy on twelve joints, as `reins run` does. The robot has no model, so no collision guard. */
export async function startTwelveJoints(rate, options) {
  const robot = twelveJoints(rate);
  const policy = await inScratchFolder(async (folder) => {
    writeFileSync(join(folder, "robot.yaml"), JSON.stringify(robot));
    const experiment = {
      robot: join(folder, "robot.yaml"),
      task,
      preset: "plain",
      steps: 100,
      evaluation: { episodes: 0 },
    };
    return loadPolicy((await train(experiment, { out: join(folder, "run") })).policy);
  });
  return { policy, ...(await startRun(policy, { robot, driver: instantDriver(), ...options })) };
}

export function refuseFault({ fault }) {
  if (fault) throw new Error(`The gate stopped the benchmark: ${fault.message}`);
}
