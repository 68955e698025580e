import { describe, expect, test } from "vitest";
import { Engaged } from "../../src/safety/verdict.js";
import { motor, Rig } from "../support/gate-rig.js";

const quick = { rate: 200, latencySeconds: 0.005 };

/** The joint's true position and velocity on each tick. */
function travel(rig, wanted, count) {
  const positions = [];
  const velocities = [];
  for (let tick = 0; tick < count; tick++) {
    rig.tick(wanted);
    positions.push(rig.positions[0]);
    velocities.push(rig.velocities[0]);
  }
  return { positions, velocities };
}

describe.each([1, -1])("an effort joint pushed toward %i", (side) => {
  const farthest = (values) => Math.max(...values.map((value) => side * value));

  test("keeps within its effort and the rate of it", () => {
    const rig = new Rig([motor({ effortRate: 150, velocity: 50, position: "continuous" })], quick);
    expect(rig.run([side * 9], 2)).toEqual([side * 0.75, side * 1.5]);
    expect(rig.gate.engaged[0]).toBe(Engaged.effort | Engaged.effortRate);
    expect(rig.run([side * 9], 1)).toEqual([side * 2]);
    expect(rig.run([side * 1.5], 1)).toEqual([side * 1.5]);
    expect([rig.gate.engaged[0], rig.gate.command.velocities[0]]).toEqual([0, 0]);
  });

  test("levels off at its speed limit", () => {
    const rig = new Rig([motor({ position: "continuous" })], quick);
    const { velocities } = travel(rig, [side * 2], 100);
    expect(farthest(velocities)).toBeCloseTo(3, 2);
    // Full effort would take 0.15 s.
    expect(side * velocities[45]).toBeGreaterThan(2.8);
    expect(rig.gate.engaged[0]).toBe(Engaged.velocity);
  });

  test("brakes before a bound", () => {
    const rig = new Rig([motor({ position: [-0.5, 1.5] })], { ...quick, start: [0.5] });
    const travelled = travel(rig, [side * 2], 300).positions.map((position) => position - 0.5);
    expect(farthest(travelled)).toBeLessThanOrEqual(1);
    expect(farthest(travelled)).toBeGreaterThan(0.98);
    expect(rig.gate.engaged[0]).toBe(Engaged.position);
  });

  test("is caught at a bound when its weight pulls it there", () => {
    const rig = new Rig([motor({ position: [-0.5, 0.5] })], quick);
    rig.weights[0] = side * 0.5;
    const { positions } = travel(rig, [0], 500);
    expect(farthest(positions)).toBeLessThan(0.55);
    expect(side * positions.at(-1)).toBeCloseTo(0.5, 2);
    expect(rig.gate.status).toBe("armed");
  });

  test("starts to brake for a bound while half of its effort would still do", () => {
    // From 1.84 rad/s, 0.18 s of delay and then 10 rad/s² of braking take 0.5 rad.
    const effortAt = (speed) => {
      const rig = new Rig([motor()], { ...quick, start: [side * 1.5] });
      rig.tamper = ({ velocity }) => (velocity[0] = side * speed);
      return side * rig.run([side * 2], 1)[0];
    };
    expect(effortAt(1.8)).toBeGreaterThan(0);
    expect(effortAt(1.9)).toBeLessThan(0);
  });

  test("is lowered at its speed limit, however low that is beside its weight", () => {
    const rig = new Rig([motor({ velocity: 0.1, overspeed: 5 })], quick);
    rig.weights[0] = side;
    expect(side * travel(rig, [0], 300).velocities.at(-1)).toBeCloseTo(0.1, 2);
  });

  test("creeps back in when found outside its range", () => {
    const rig = new Rig([motor()], { ...quick, start: [-side * 2.15] });
    expect(farthest(travel(rig, [side * 2], 60).velocities)).toBeCloseTo(0.2, 1);
  });

  test("brakes and holds its weight when stopped, and through re-arming", () => {
    const rig = new Rig([motor()], quick);
    rig.weights[0] = -side;
    travel(rig, [side * 1.5], 60);
    rig.gate.stop("SIGINT");
    expect(rig.gate.atRest).toBe(false);
    const stoppedAt = rig.positions[0];
    const { positions, velocities } = travel(rig, "idle", 200);
    expect(Math.abs(velocities.at(-1))).toBeLessThan(0.001);
    expect(Math.abs(positions.at(-1) - stoppedAt)).toBeLessThan(0.1);
    rig.arm();
    for (const effort of rig.run("idle", 5)) expect(effort).toBeCloseTo(side, 2);
    rig.gate.disarm();
    rig.arm();
    expect(rig.value).toBe(0);
  });

  test("moves slowly to a pose", () => {
    const rig = new Rig([motor()], { ...quick, start: [0.1] });
    rig.gate.moveSlowly([0.1 + side * 0.3]);
    expect(farthest(travel(rig, "idle", 60).velocities)).toBeCloseTo(0.55, 1);
    rig.ticksUntilMoved();
    expect(rig.gate.move).toBe("arrived");
    expect(Math.abs(rig.positions[0] - 0.1 - side * 0.3)).toBeLessThanOrEqual(0.02);
    expect(Math.abs(rig.velocities[0])).toBeLessThan(0.1);
  });
});

test("a sliding effort joint is at rest below 1 cm a second", () => {
  const rig = new Rig([motor({ unit: "m" })]);
  const atRestAt = (speed) => {
    rig.tamper = ({ velocity }) => velocity.fill(speed);
    rig.tick("idle");
    return rig.gate.atRest;
  };
  expect([atRestAt(0.009), atRestAt(0.011)]).toEqual([true, false]);
});

test("one invalid reading is passed over", () => {
  const rig = new Rig([motor()], quick);
  rig.tamper = ({ position }) => position.fill(NaN);
  expect(rig.run([1], 1)).toEqual([1]);
});

test("an effort joint whose readings freeze stops pushing", () => {
  const rig = new Rig([motor({ position: "continuous" })], { ...quick, staleSeconds: 0.02 });
  rig.run([2], 20);
  const { now } = rig;
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(now);
  const efforts = rig.run([0], 100);
  expect(rig.gate.fault.rule).toBe("stale state");
  expect(efforts.at(-1)).toBe(0);
});

test("effort starts again from zero only after a stall in which the driver's timeout cut it", () => {
  const effortAfter = (seconds, timeout) => {
    const rig = new Rig([motor({ effortRate: 10, velocity: 500, position: "continuous" })], { timeout });
    rig.run([1], 6);
    return rig.run([1], 1, seconds)[0];
  };
  expect(effortAfter(0.6, 0.5)).toBeCloseTo(0.2);
  expect(effortAfter(0.4, 0.5)).toBe(1);
  expect(effortAfter(0.02, 0)).toBe(1);
});

test("an effort joint that is overloaded by an obstacle stops pushing, and its neighbour still bears its weight", () => {
  const rig = new Rig([motor({ load: 0.5 }), motor({ name: "laden" })], quick);
  rig.weights[1] = -1;
  rig.tamper = ({ position, velocity, load }) => {
    position[0] = velocity[0] = 0;
    load[0] = rig.value / 2;
  };
  for (let arming = 0; arming < 2; arming++) {
    rig.ticksUntilStopped([2, 1]);
    const held = rig.positions[1];
    rig.run("idle", 100);
    expect([rig.gate.fault.rule, rig.value]).toEqual(["overload", expect.closeTo(0, 0.5)]);
    expect(rig.positions[1]).toBeCloseTo(held, 1);
    expect(rig.arm().kind).toBe("armed");
  }
});

test("an effort joint that is overloaded by its weight lets go only once, and catches it again", () => {
  const rig = new Rig([motor({ load: 0.5 })], quick);
  rig.weights[0] = -1.5;
  rig.tamper = ({ load }) => (load[0] = rig.value / 2);
  rig.ticksUntilStopped([1.5]);
  rig.run("idle", 300);
  expect([rig.value, rig.velocities[0]]).toEqual([expect.closeTo(1.5, 3), expect.closeTo(0, 3)]);
});
