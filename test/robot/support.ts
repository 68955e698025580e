import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Config } from "../../src/config/config.js";
import { packagePath } from "../../src/core/package.js";
import { openRobotEnvironment, resolveRobotSource } from "../../src/workflows/robot-environment.js";
import { scratchFolder } from "../support/cli.js";

/** Writes files into a scratch folder, and returns the path of the first. */
export function write(files) {
  const folder = scratchFolder();
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return join(folder, Object.keys(files)[0]);
}

export function shippedSource(name, overrides = []) {
  return resolveRobotSource(Config.fromFile(packagePath(`configs/experiments/${name}.yaml`), { overrides })).source;
}

/** Two links of 30 and 20 cm that turn about y, half a metre above the table. At zero they point along x. */
export const twoLinkXml = `<mujoco>
  <compiler angle="radian"/>
  <option gravity="0 0 0"/>
  <worldbody>
    <body name="upper" pos="0 0 0.5">
      <joint name="shoulder" axis="0 1 0" range="-2 2" armature="0.01"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" mass="0.1"/>
      <body name="fore" pos="0.3 0 0">
        <joint name="elbow" axis="0 1 0" range="-2 2" armature="0.01"/>
        <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.01" mass="0.1"/>
        <site name="hand" pos="0.2 0 0"/>
      </body>
    </body>
  </worldbody>
  <sensor><framepos name="hand_position" objtype="site" objname="hand"/></sensor>
</mujoco>`;

export const twoLinkYaml = `name: two-link
model: arm.xml
rate: 50
driver: { type: feetech, port: /dev/secret-port }
joints:
  - { name: shoulder, id: 1, position: [-1.8, 1.8], velocity: 1, acceleration: 10 }
  - { name: elbow, id: 2, position: [-1, 1.5], velocity: 2, acceleration: 10 }
`;

/** Resolves an experiment on the two-link arm. `task` is an object, or the name of one of `files`. */
export function twoLinkExperiment(task, { randomize, files = {} } = {}) {
  const experiment = JSON.stringify({ robot: "arm.yaml", task, randomize }, null, 1);
  const path = write({ "experiment.yaml": experiment, "arm.yaml": twoLinkYaml, "arm.xml": twoLinkXml, ...files });
  return resolveRobotSource(Config.fromFile(path));
}

export async function openSimulation(source, copies = 1) {
  const environment = await openRobotEnvironment(source, { copies });
  onTestFinished(() => environment.close());
  const { names } = environment.spec.observation;
  const named = (values, copy = 0) =>
    Object.fromEntries(names.map((name, at) => [name, values[copy * names.length + at]]));
  /** Holds one action, and returns each tick's observation by name, with its reward and outcome. */
  async function hold(action, ticks) {
    const seen = [];
    for (let tick = 0; tick < ticks; tick++) {
      const { observations, rewards, outcomes } = await environment.step(Float32Array.from(action));
      seen.push({ ...named(observations), reward: rewards[0], outcome: outcomes[0] });
    }
    return seen;
  }
  return { environment, hold, named };
}
