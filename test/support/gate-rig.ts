import { createRobotState } from "../../src/core/driver.js";
import { Gate } from "../../src/safety/gate.js";
import { Checker } from "./gate-checker.mjs";

export const servo = (more = {}) => ({
  name: "elbow",
  mode: "position",
  unit: "rad",
  position: [-2, 2],
  velocity: 1,
  acceleration: 8,
  ...more,
});
export const slide = (more = {}) => servo({ name: "slide", mode: "velocity", ...more });
export const wheel = (name, more = {}) => slide({ name, position: "continuous", ...more });
/** Full effort gives it an acceleration of 20. */
export const motor = (more = {}) =>
  servo({ name: "motor", mode: "effort", velocity: 3, acceleration: 20, effort: 2, effortRate: 400, ...more });

/** A gate on joints that do as they are told, with the independent checker judging every command. */
export class Rig {
  now = 100;
  /** Called on each tick after the joints have moved, to bend what the gate is shown. */
  tamper = (_state) => {};

  constructor(joints, { start = [], signals = {}, collisionModel, timeout = 0.5, armed = true, ...more } = {}) {
    this.limits = { rate: 50, joints, ...more };
    this.period = 1 / this.limits.rate;
    this.stallSeconds = Math.max(3 * this.period, Math.min(0.1, timeout));
    this.gate = new Gate(this.limits, { commandTimeoutSeconds: timeout, collisionModel });
    this.state = createRobotState(joints.length, signals);
    this.positions = joints.map((_, index) => start[index] ?? 0);
    this.velocities = joints.map(() => 0);
    /** An outside force on each effort joint. */
    this.weights = joints.map(() => 0);
    for (const signal of this.state.signals.values()) signal.values.fill(0);
    this.#measure();
    if (armed) this.arm();
  }

  get values() {
    return Array.from(this.gate.command.values);
  }

  get value() {
    return this.gate.command.values[0];
  }

  arm() {
    const arming = this.gate.arm(this.state, this.now);
    if (arming.kind === "armed") this.checker = new Checker(this.limits, this.values, this.now, this.stallSeconds);
    return arming;
  }

  /** Lets time pass, and measures the joints. */
  wait(seconds = this.period) {
    this.now += seconds;
    if (this.gate.status !== "disarmed")
      this.limits.joints.forEach((joint, index) => this.#move(joint, index, seconds));
    this.#measure();
  }

  /** One tick. `wanted` is a command, or "idle" or "miss". */
  tick(wanted, seconds = this.period) {
    this.wait(seconds);
    const asks = wanted !== "idle" && wanted !== "miss";
    const verdict = asks ? this.gate.step(wanted, this.state, this.now) : this.gate[wanted](this.state, this.now);
    if (verdict.command) this.checker.judge(verdict.command.values, this.now);
    return verdict;
  }

  /** The first joint's command on each of `count` ticks. */
  run(wanted, count, seconds = this.period) {
    return Array.from({ length: count }, () => this.tick(wanted, seconds).command.values[0]);
  }

  /** How many ticks it takes until `done`. Infinity if more than `most`. */
  ticksUntil(done, wanted, most = 1000) {
    for (let ticks = 1; ticks <= most; ticks++) {
      this.tick(wanted);
      if (done()) return ticks;
    }
    return Infinity;
  }

  ticksUntilStopped(wanted, most = 100) {
    return this.ticksUntil(() => this.gate.status === "stopped", wanted, most);
  }

  ticksUntilMoved(most = 1000) {
    return this.ticksUntil(() => this.gate.move !== "moving", "idle", most);
  }

  /** Puts something in a position joint's way. */
  confine(index, low, high) {
    this.tamper = ({ position }) => (position[index] = Math.min(Math.max(position[index], low), high));
  }

  #move(joint, index, seconds) {
    const value = this.gate.command.values[index];
    if (joint.mode === "position") {
      this.positions[index] = value;
      return;
    }
    const acceleration = ((value + this.weights[index]) / joint.effort) * joint.acceleration;
    this.velocities[index] = joint.mode === "velocity" ? value : this.velocities[index] + acceleration * seconds;
    this.positions[index] += this.velocities[index] * seconds;
  }

  #measure() {
    const { state } = this;
    state.position.set(this.positions);
    state.velocity.set(this.velocities);
    state.stampSeconds.fill(this.now);
    for (const signal of state.signals.values()) signal.stampSeconds = this.now;
    this.tamper(state);
  }
}

/** The differences between neighbours. */
export function steps(values) {
  return values.slice(1).map((value, index) => value - values[index]);
}
