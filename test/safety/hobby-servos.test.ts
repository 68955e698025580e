import { expect, test } from "vitest";
import { createRobotState } from "../../src/core/driver.js";
import { Random } from "../../src/core/random.js";
import { Gate } from "../../src/safety/gate.js";
import { servo } from "../support/gate-rig.js";

const DEGREE = Math.PI / 180;
const COUNT = (2 * Math.PI) / 4096;
const JAW = 5;

/** Six hobby servos at 50 Hz, behind a gate with default thresholds. */
class HobbyArm {
  ticks = 0;
  /** For each joint, the lowest position that something lets it reach. */
  obstacles = Array(6).fill(-Infinity);

  /** Its 60 ms of lag is either a pure delay or a smooth trailing. */
  constructor(seed, lag, velocities = [1, 2, 3, 3, 4, 2]) {
    const joints = velocities.map((velocity, index) =>
      servo({ name: `j${index}`, velocity, acceleration: 8 * velocity }),
    );
    joints[JAW].gripper = { closes: "low", squeeze: 0.05, effortShare: 0.5 };
    this.gate = new Gate({ rate: 50, joints }, { commandTimeoutSeconds: null });
    this.random = new Random(seed);
    this.state = createRobotState(6);
    this.state.position.fill(0);
    this.state.stampSeconds.fill(0);
    this.gate.arm(this.state, 0);
    this.inFlight = Array(lag === "delay" ? 3 : 0).fill(Array(6).fill(0));
    this.share = lag === "delay" ? 1 : 1 - Math.exp(-0.02 / 0.06);
    this.motors = Array(6).fill(0);
    this.horns = Array(6).fill(0);
  }

  tick(wanted) {
    const { random, state, motors, horns } = this;
    const now = ++this.ticks / 50;
    this.inFlight.push([...this.gate.command.values]);
    this.inFlight.shift().forEach((goal, joint) => {
      motors[joint] += (goal - motors[joint]) * this.share;
      const sag = 4 * DEGREE * (joint % 2 ? -1 : Math.cos(motors[joint]));
      const slack = Math.min(Math.max(horns[joint], motors[joint] + sag - DEGREE), motors[joint] + sag + DEGREE);
      horns[joint] = Math.max(slack, this.obstacles[joint]);
      if (random.uniform() < 0.01) return;
      state.position[joint] = (Math.round(horns[joint] / COUNT) + random.below(5) - 2) * COUNT;
      state.temperature[joint] = random.uniform() < 0.002 ? 150 : 45;
      state.stampSeconds[joint] = now;
    });
    return this.gate.step(wanted, state, now);
  }
}

test.each(["delay", "trailing"])("an hour of hobby servos gives no false stop, with lag as %s", (lag) => {
  const arm = new HobbyArm(1, lag);
  const wanted = Array(6).fill(0);
  let deepestSqueeze = 0;
  for (let tick = 0; tick < 3600 * 50; tick++) {
    // Every ten minutes it opens its jaws, and then grips something for a minute.
    const second = (tick / 50) % 600;
    for (let joint = 0; joint < 6; joint++) {
      if (arm.random.uniform() < (second < 300 ? 0.02 : 0.5)) wanted[joint] = arm.random.uniform(-2.5, 2.5);
    }
    if (second < 65) wanted[JAW] = second < 3 ? 1 : -2;
    arm.obstacles[JAW] = second >= 3 && second < 65 ? 0.3 : -Infinity;
    const verdict = arm.tick(wanted);
    if (verdict.kind === "stop") throw new Error(`At ${tick / 50} s: ${verdict.fault.message}`);
    if (second > 5 && second < 65) deepestSqueeze = Math.max(deepestSqueeze, 0.3 - verdict.command.values[JAW]);
  }
  expect(arm.gate.takeWarning()).toBeNull();
  expect(deepestSqueeze).toBeCloseTo(0.05, 2);
});

test.each(["delay", "trailing"])("a real block of a hobby servo stops it within 0.5 s, with lag as %s", (lag) => {
  for (let seed = 0; seed < 50; seed++) {
    const arm = new HobbyArm(seed, lag);
    const joint = seed % JAW;
    arm.obstacles[joint] = -arm.random.uniform(0.1, 1);
    let blockedTicks = 0;
    while (arm.gate.status === "armed" && blockedTicks < 100) {
      arm.tick(Array(6).fill(-2));
      if (arm.horns[joint] === arm.obstacles[joint]) blockedTicks++;
    }
    expect(arm.gate.fault).toMatchObject({ rule: "following error", joint: `j${joint}` });
    expect(blockedTicks / 50).toBeLessThanOrEqual(0.5);
  }
});
