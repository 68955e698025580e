import { describe, expect, onTestFinished, test } from "vitest";
import type { Clock } from "../../src/core/clock.js";
import { createRobotState, type Driver } from "../../src/core/driver.js";
import type { Limits } from "../../src/core/limits.js";
import { SystemClock } from "../../src/robot/loop/clock.js";
import { Gate } from "../../src/safety/gate.js";

const patienceTicks = 1500;

/**
 * What every Driver promises. `open` connects afresh for each test, and may use `onTestFinished` to tidy up.
 *
 * It is gentle enough for real hardware that is resting where it can be released: one joint at a time moves 0.2 rad
 * (20 mm) towards the middle of its range and back, and a wheel turns briefly at a quarter of its top speed.
 */
export function driverContract(name: string, open: () => Promise<{ driver: Driver; limits: Limits; clock?: Clock }>) {
  async function connect() {
    const { driver, limits, clock } = await open();
    onTestFinished(() => driver.close());
    const bench = new Bench(driver, limits, clock ?? driver.clock ?? new SystemClock());
    await bench.until(() => driver.state.stampSeconds.every(Number.isFinite));
    return bench;
  }

  describe(`${name} keeps the Driver contract`, () => {
    test("with output off it reports all that it says it measures, stamped with times given to read", async () => {
      const { driver, limits, readTimes } = await connect();
      expect(driver.spec.measures).toContain("position");
      expect(driver.state.fault).toBeNull();
      expect(driver.state.stampSeconds).toHaveLength(limits.joints.length);
      for (const stamp of driver.state.stampSeconds) expect(readTimes).toContain(stamp);
      for (const quantity of driver.spec.measures) {
        expect(Array.from(driver.state[quantity], Number.isFinite), quantity).toEqual(limits.joints.map(() => true));
      }
    });

    test("a write before enable moves nothing, then or once enabled", async () => {
      const bench = await connect();
      const start = bench.pose();
      await bench.run(bench.nudged(0), 0.6);
      bench.expectNear(start);
      await bench.enable();
      await bench.run(null, 0.3);
      bench.expectNear(start);
    });

    test("each joint follows its own command, in SI units, and the others stay", async () => {
      const bench = await connect();
      await bench.enable();
      for (const [index, { mode }] of bench.limits.joints.entries()) {
        if (mode === "effort") continue;
        for (const wanted of [bench.nudged(index), bench.rest]) {
          await bench.until(() => bench.follows(wanted), wanted);
          expect(bench.driver.state.fault).toBeNull();
        }
      }
    });

    test("a write after release moves nothing, and state keeps coming", async () => {
      const bench = await connect();
      await bench.enable();
      await bench.driver.release();
      await bench.run(null, 0.5);
      const released = bench.pose();
      await bench.run(bench.nudged(0), 0.6);
      const since = bench.readTimes.at(-1);
      await bench.until(() => bench.driver.state.stampSeconds.every((stamp) => stamp > since));
      bench.expectNear(released);
    });

    test("it can be closed twice", async () => {
      const bench = await connect();
      await bench.enable();
      await bench.driver.close();
      await expect(bench.driver.close()).resolves.toBeUndefined();
    });
  });
}

/** Ticks a driver by hand. Its gate is shown a robot that obeys perfectly, so only the test judges the driver. */
class Bench {
  readTimes = [];
  rest;
  #gate;
  #obedient;
  #gateSeconds = 0;

  constructor(
    readonly driver: Driver,
    readonly limits: Limits,
    readonly clock: Clock,
  ) {
    this.#gate = new Gate({ rate: limits.rate, joints: limits.joints }, { commandTimeoutSeconds: 0 });
    this.#obedient = createRobotState(limits.joints.length);
  }

  pose() {
    return Array.from(this.driver.state.position);
  }

  /** The command that moves one joint a little. */
  nudged(index) {
    if (this.#gate.status === "disarmed") this.#arm();
    const { mode, position, velocity, effort } = this.limits.joints[index];
    const inward = position === "continuous" || this.pose()[index] < (position[0] + position[1]) / 2 ? 1 : -1;
    const reach = Math.min(4 * this.#tolerance(index), position === "continuous" ? 1 : (position[1] - position[0]) / 2);
    return this.rest.with(
      index,
      this.rest[index] + inward * { position: reach, velocity: velocity / 4, effort: effort / 10 }[mode],
    );
  }

  async enable() {
    await this.driver.enable(this.#arm());
  }

  async run(wanted, seconds) {
    for (let tick = 0; tick < seconds * this.limits.rate; tick++) await this.#tick(wanted);
  }

  async until(condition, wanted = null) {
    for (let tick = 0; tick < patienceTicks && !condition(); tick++) await this.#tick(wanted);
    expect(condition(), `wanted ${wanted}, and the joints are at ${this.pose().join()}`).toBe(true);
  }

  follows(wanted) {
    const { position, velocity } = this.driver.state;
    return this.limits.joints.every((joint, index) => {
      if (joint.mode === "position") return Math.abs(position[index] - wanted[index]) < this.#tolerance(index);
      return joint.mode === "effort" || Math.abs(velocity[index] - wanted[index]) < joint.velocity / 16;
    });
  }

  expectNear(pose) {
    this.pose().forEach((position, index) => {
      expect(Math.abs(position - pose[index]), this.limits.joints[index].name).toBeLessThan(this.#tolerance(index));
    });
  }

  #tolerance(index) {
    return this.limits.joints[index].unit === "rad" ? 0.05 : 0.005;
  }

  #arm() {
    this.#obedient.position.set(this.driver.state.position);
    this.#obedient.velocity.fill(0);
    this.#obedient.stampSeconds.fill(this.#gateSeconds);
    this.#gate.disarm();
    const arming = this.#gate.arm(this.#obedient, this.#gateSeconds);
    expect(arming.fault?.message).toBeUndefined();
    this.rest = Array.from(arming.command.values);
    return arming.command;
  }

  async #tick(wanted) {
    await new Promise((wake) => this.clock.wakeAt(this.clock.now() + 1 / this.limits.rate, wake));
    this.readTimes.push(this.clock.now());
    await this.driver.read(this.readTimes.at(-1));
    if (this.#gate.status === "disarmed") return;

    const { values, velocities } = this.#gate.command;
    this.limits.joints.forEach(({ mode }, index) => {
      this.#obedient.position[index] = mode === "position" ? values[index] : this.driver.state.position[index];
    });
    this.#obedient.velocity.set(velocities);
    this.#obedient.stampSeconds.fill((this.#gateSeconds += 1 / this.limits.rate));
    const { command } = this.#gate.step(wanted ?? this.rest, this.#obedient, this.#gateSeconds);
    await this.driver.write(command);
  }
}
