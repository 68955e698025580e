// Robots, recordings and logs of any size. Each is written into the working folder.
import { mkdirSync, writeFileSync } from "node:fs";
import { EventFile } from "../../../dist/src/monitor/tensorboard.js";
import { dataTypes, encodeModel } from "../../../dist/src/policy/onnx-schema.js";
import { writeRecording } from "../../../test/support/recordings.mjs";

const rate = 50;
const jointNames = (count) => Array.from({ length: count }, (_, at) => `joint${at}`);

/** Limbs of five joints around a post, with three capsules to a link, so that any two limbs could meet. */
export function writeModel(joints) {
  const names = jointNames(joints);
  const shapes = [0, 1, 2].map((at) => `<geom fromto="${0.03 * at} 0 0 ${0.03 * (at + 1)} 0 0"/>`).join("");
  const limb = (first) =>
    names.slice(first, first + 5).reduceRight((inner, name, at) => {
      const joint = `<joint name="${name}" axis="${at % 2 ? "0 1 0" : "0 0 1"}"/>`;
      return `<body name="${name}-link" pos="${at ? 0.09 : 0.2} 0 0">${joint}${shapes}${inner}</body>`;
    }, "");
  const limbs = names.flatMap((_, at) =>
    at % 5 ? [] : `<body name="mount${at}" euler="0 0 ${(2 * Math.PI * at) / joints}">${limb(at)}</body>`,
  );
  writeFileSync(
    "model.xml",
    `<mujoco model="limbs"><compiler angle="radian"/>
      <default>
        <joint range="-1 1" damping="0.5" armature="0.02"/><geom type="capsule" size="0.01"/>
        <position kp="20" forcerange="-5 5" ctrlrange="-1 1"/>
      </default>
      <worldbody><body name="post" pos="0 0 0.6">${limbs.join("")}</body></worldbody>
      <actuator>${names.map((name) => `<position joint="${name}"/>`).join("")}</actuator>
    </mujoco>`,
  );
}

/** A robot with no model. */
export function writePlainRobot(joints) {
  const limits = { position: [-1, 1], velocity: 2, acceleration: 15 };
  const robot = { name: "limbs", rate, joints: jointNames(joints).map((name) => ({ name, ...limits })) };
  writeFileSync("robot.yaml", JSON.stringify(robot));
}

export function writePlainExperiment(action) {
  const task = {
    name: "rest",
    seconds: 3,
    action,
    observe: ["position", "velocity"],
    reward: [{ of: "position", weight: -1 }],
  };
  writeFileSync("experiment.yaml", JSON.stringify({ robot: "robot.yaml", task }));
}

/** Another tool's network for the plain experiment on six joints. */
export function writeNetwork(width) {
  const widths = [12, width, width, 6];
  const initializers = widths.slice(1).map((columns, at) => {
    const weights = new Float32Array(widths[at] * columns).map((_, index) => Math.sin(index) / widths[at]);
    const rawData = new Uint8Array(weights.buffer);
    return { name: `weights${at}`, dims: [widths[at], columns], dataType: dataTypes.float32, rawData };
  });
  const values = ["observation", "first", "second", "action"];
  const nodes = initializers.flatMap(({ name }, at) => [
    { opType: "MatMul", inputs: [values[at], name], outputs: [`sums${at}`] },
    { opType: "Tanh", inputs: [`sums${at}`], outputs: [values[at + 1]] },
  ]);
  writeFileSync("network.onnx", encodeModel({ graph: { nodes, initializers }, metadata: [] }, 12, 6));
}

/** One episode in which each joint swings at its own pace. `stray` joints do something other than they are told. */
export function writeSwings(folder, { joints, seconds, stray = false }) {
  const swing = (joint, time) => 0.1 * Math.sin((2 + 0.11 * joint) * time);
  function edit(tick) {
    for (let joint = 0; joint < joints; joint++) {
      tick.requested[joint] = tick.applied[joint] = swing(joint, tick.seconds);
      tick.position[joint] = swing(stray ? joint + 100 : joint, tick.seconds - 0.04);
      tick.velocity[joint] = (swing(joint, tick.seconds - 0.03) - swing(joint, tick.seconds - 0.05)) / 0.02;
    }
  }
  writeRecording(folder, { names: jointNames(joints), name: "limbs", rate, episodes: 1, ticks: seconds * rate, edit });
}

/** What three runs of `steps` steps would have logged. */
export function writeLogs(steps) {
  const tags = ["train/return", "train/length", "train/stepsPerSecond", "loss/critic", "loss/actor", "temperature"];
  for (const seed of [0, 1, 2]) {
    mkdirSync(`runs/${seed}`, { recursive: true });
    writeFileSync(`runs/${seed}/config.yaml`, `env: Pendulum-v1\nseed: ${seed}\n`);
    const events = new EventFile(`runs/${seed}/tensorboard`);
    for (let step = 1000; step <= steps; step += 1000) {
      events.scalars(step, Object.fromEntries(tags.map((tag, at) => [tag, 2 + Math.sin(step * (at + seed + 1))])));
    }
    events.close();
  }
}
