import { expect, test } from "vitest";
import { Engaged } from "../../src/safety/verdict.js";
import { motor, Rig, servo, steps, wheel } from "../support/gate-rig.js";

function cruising(joint = servo({ position: [-20, 20] }), options = {}) {
  const rig = new Rig([joint], options);
  rig.run([20], 30);
  return rig;
}

function stepOf(rig, seconds) {
  const before = rig.value;
  rig.tick([20], seconds);
  return rig.value - before;
}

test("a finite target out of range is clamped, not a fault", () => {
  const rig = new Rig([servo({ position: [-0.1, 0.2] }), wheel("wheel"), motor({ position: "continuous" })]);
  rig.tamper = ({ velocity }) => (velocity[2] = 0);
  rig.run([1e308, 7, -9], 30);
  expect(rig.values.slice(0, 2)).toEqual([0.2, 1]);
  expect(rig.values[2]).toBeLessThan(0);
  expect([...rig.gate.engaged].slice(0, 2)).toEqual([Engaged.position, Engaged.velocity]);
  rig.run([-5, -7, 0], 30);
  expect(rig.values.slice(0, 2)).toEqual([-0.1, -1]);
  expect(rig.gate.status).toBe("armed");
});

test("rates are measured from the last command, so late feedback does not slow a joint", () => {
  const rig = new Rig([servo({ acceleration: 1e6 })]);
  const late = [0, 0, 0];
  rig.tamper = ({ position }) => {
    late.push(position[0]);
    position[0] = late.shift();
  };
  const commands = rig.run([1], 51);
  expect(commands[49]).toBeCloseTo(1, 5);
  expect(commands[50]).toBe(1);
});

test("a late tick earns no bigger step", () => {
  expect(stepOf(cruising(), 0.05)).toBeCloseTo(0.02, 12);
});

test("a burst of early ticks earns no more speed", () => {
  const rig = cruising();
  const before = rig.value;
  rig.run([20], 20, 0.001);
  expect(rig.value - before).toBeCloseTo(0.02, 9);
});

test("a clock that stands still or goes back earns no motion", () => {
  const rig = cruising();
  expect([stepOf(rig, 0), stepOf(rig, -5)]).toEqual([0, 0]);
  expect(stepOf(rig, 0.02)).toBeCloseTo(0.02, 9);
});

test("speed lost to a late tick is regained within the acceleration limit", () => {
  const rig = cruising();
  rig.tick([20], 0.04);
  expect(rig.gate.command.velocities[0]).toBeCloseTo(0.5, 9);
  const speeds = steps([rig.value, ...rig.run([20], 40)]).map((step) => step / 0.02);
  expect(speeds[0]).toBeGreaterThan(0.5);
  expect(speeds[0]).toBeLessThan(0.5 + 8 * 0.02);
  expect(speeds.at(-1)).toBeGreaterThan(0.99);
});

test("speed lost to a late tick is regained within the jerk limit", () => {
  const rig = cruising(servo({ position: [-20, 20], acceleration: 40, jerk: 60 }));
  rig.tick([20], 0.08);
  const jerks = steps(steps(steps(rig.run([20], 300)))).map((change) => Math.abs(change) / 0.02 ** 3);
  expect(Math.max(...jerks)).toBeLessThan(60);
  expect(rig.gate.command.velocities[0]).toBeGreaterThan(0.8);
});

test("a sluggish wheel does not delay an arm's return to speed", () => {
  const rig = new Rig([servo(), wheel("wheel", { acceleration: 0.01 })]);
  rig.run([2, 0], 10);
  rig.tick([2, 0], 0.04);
  rig.run([2, 0], 40);
  expect(rig.gate.command.velocities[0]).toBeGreaterThan(0.99);
});

test("a loop that is always late keeps its full step", () => {
  const rig = cruising();
  for (const step of steps(rig.run([20], 30, 0.03))) expect(step).toBeCloseTo(0.02, 9);
});

test("a late tick while at rest costs nothing afterwards, even while a wheel turns", () => {
  const rig = new Rig([servo(), wheel("wheel")]);
  rig.tick([0, 1], 0.08);
  expect(rig.run([2, 1], 1)[0]).toBeCloseTo((8 * 0.02 ** 2) / 2, 12);
});

test("after a stall, motion resumes from rest", () => {
  const rig = cruising();
  const firstStep = (8 * 0.02 ** 2) / 2;
  expect(stepOf(rig, 0.5)).toBeCloseTo(firstStep, 12);
  expect(stepOf(rig, 0.02)).toBeCloseTo(3 * firstStep, 12);
  expect(rig.gate.status).toBe("armed");
});

test.each([
  { rate: 50, timeout: 0.5, stall: 0.1 },
  { rate: 50, timeout: null, stall: 0.1 },
  { rate: 50, timeout: 0.08, stall: 0.08 },
  { rate: 10, timeout: 0.5, stall: 0.3 },
])("at $rate Hz with a timeout of $timeout s, a stall is a gap of over $stall s", ({ rate, timeout, stall }) => {
  const stepAfter = (seconds) => {
    const rig = new Rig([servo({ position: [-20, 20] })], { rate, timeout });
    rig.checker.stallSeconds = stall;
    rig.run([20], 30);
    return stepOf(rig, seconds);
  };
  expect(stepAfter(stall - 0.001)).toBeCloseTo(1 / rate, 9);
  expect(stepAfter(stall + 0.001)).toBeCloseTo(4 / rate ** 2, 9);
});

test("a velocity command ramps at its acceleration limit, and from zero after a stall", () => {
  const rig = new Rig([wheel("wheel")]);
  const ramp = [0.16, 0.32, 0.48, 0.5, 0.5].map((velocity) => expect.closeTo(velocity, 12));
  expect(rig.run([0.5], 5)).toEqual(ramp);
  expect(rig.gate.command.velocities[0]).toBe(0.5);
  expect(rig.run([0.5], 1, 0.5)).toEqual([ramp[0]]);
  expect(rig.run([0.5], 1, 0.05)).toEqual([ramp[1]]);
});

test("a velocity command eases in at its jerk limit", () => {
  const rig = new Rig([wheel("wheel", { jerk: 100 })]);
  const expected = [0.02, 0.04, 0.06].map((seconds) => expect.closeTo((100 * seconds ** 2) / 2, 12));
  expect(rig.run([1], 3)).toEqual(expected);
  // The S-curve takes velocity / acceleration + acceleration / jerk = 0.205 s.
  expect(3 + rig.ticksUntil(() => rig.value === 1, [1])).toBe(11);
});

test("each tick says which limit held a joint back, and the gate counts them", () => {
  const rig = new Rig([servo({ jerk: 200 }), wheel("wheel", { jerk: 200 }), servo({ name: "idle" })]);
  const engaged = Array.from({ length: 40 }, () => {
    rig.tick([0.5, 1, 0]);
    return [...rig.gate.engaged];
  });
  const { jerk, acceleration, velocity } = Engaged;
  expect(engaged[0]).toEqual([jerk, jerk, 0]);
  expect(engaged[3]).toEqual([acceleration, acceleration, 0]);
  expect(engaged[12]).toEqual([velocity, 0, 0]);
  expect(engaged[39]).toEqual([0, 0, 0]);
  const ticksWith = (bit) => engaged.filter((joints) => joints.includes(bit)).length;
  expect(rig.gate.engagedCounts()).toEqual({
    ...Object.fromEntries(Object.keys(Engaged).map((name) => [name, 0])),
    jerk: ticksWith(jerk),
    acceleration: ticksWith(acceleration),
    velocity: ticksWith(velocity),
  });
});

test("with no jerk limit, jerk never engages", () => {
  const rig = new Rig([servo()]);
  rig.tick([1]);
  expect(rig.gate.engaged[0]).toBe(Engaged.acceleration);
});
