import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Engaged } from "../../src/safety/verdict.js";
import { leastSeconds } from "../support/gate-checker.mjs";
import { Rig, servo, slide, steps } from "../support/gate-rig.js";

const between = (min, max) => fc.double({ min, max, noNaN: true });
const evenly = (min, max) => fc.integer({ min: 0, max: 1000 }).map((share) => min * (max / min) ** (share / 1000));

test("any target is reached on the first tick that the limits allow, with no overshoot", async () => {
  const limits = fc.record({
    velocity: evenly(1, 8),
    acceleration: evenly(2, 500),
    jerk: fc.option(evenly(20, 5000), { nil: undefined, freq: 2 }),
  });
  const property = fc.property(limits, between(-1, 1), evenly(1e-4, 1), fc.boolean(), (joint, start, distance, up) => {
    const target = up ? start + distance : start - distance;
    const rig = new Rig([servo(joint)], { start: [start] });
    const ticks = Math.ceil(leastSeconds(distance, joint) * 50 + 1e-3);
    const commands = rig.run([target], ticks + 1);
    expect(commands.slice(-2)).toEqual([target, target]);
    expect(steps([start, ...commands]).filter((step) => (up ? step < -1e-12 : step > 1e-12))).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a target that it can just stop for is not overshot", () => {
  const rig = new Rig([servo()]);
  rig.run([2], 20);
  const target = rig.value + 1 / (2 * 8) + 1e-9;
  expect(Math.max(...rig.run([target], 20))).toBe(target);
});

test("a target behind it is reached in the least time", () => {
  const rig = new Rig([servo()]);
  rig.run([2], 20);
  const target = rig.value - 0.51;
  // It brakes for 1/8 s, over 1/16 rad, and then goes from rest to rest.
  const least = 1 / 8 + leastSeconds(0.51 + 1 / 16, servo());
  expect(rig.ticksUntil(() => rig.value === target, [target])).toBe(Math.ceil(least * 50));
});

test("a continuous joint turns as far as it is asked", () => {
  const rig = new Rig([servo({ position: "continuous", velocity: 50, acceleration: 500 })]);
  expect(rig.run([20], 30).at(-1)).toBe(20);
  expect(rig.run([-20], 50).at(-1)).toBe(-20);
});

function delayed(rig, ticks) {
  const queue = Array(ticks).fill([rig.positions[0], 0]);
  rig.tamper = ({ position, velocity }) => {
    queue.push([position[0], velocity[0]]);
    [position[0], velocity[0]] = queue.shift();
  };
  return rig;
}

/** The joint's true position on each tick. */
function travel(rig, wanted, count, seconds) {
  return Array.from({ length: count }, () => {
    rig.tick([wanted], seconds);
    return rig.positions[0];
  });
}

test.each([
  { direction: 1, more: {} },
  { direction: -1, more: {} },
  { direction: 1, more: { acceleration: 1000 } },
  { direction: -1, more: { jerk: 30 } },
])("a velocity joint brakes before a bound, allowing for latency: %j", ({ direction, more }) => {
  const rig = delayed(new Rig([slide({ position: [0.5, 1.5], ...more })], { start: [1] }), 5);
  const path = travel(rig, direction, 120).map((position) => direction * (position - 1));
  expect(Math.max(...path)).toBeLessThanOrEqual(0.5);
  expect(path.at(-1)).toBeGreaterThan(0.49);
  expect(Math.max(...steps(path))).toBeGreaterThan(0.015);
  expect(rig.gate.engaged[0]).toBe(Engaged.position);
  expect(rig.run([-direction], 20).at(-1)).toBe(-direction);
});

test.each([1, -1])("a velocity joint brakes before a bound while replies are lost: %i", (direction) => {
  const rig = new Rig([slide({ position: [-0.5, 0.5] })], { staleSeconds: 10 });
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(100);
  const path = travel(rig, direction, 80).map((position) => direction * position);
  expect(Math.max(...path)).toBeLessThanOrEqual(0.5);
  expect(path.at(-1)).toBeGreaterThan(0.49);
});

test.each([1, -1])("a velocity joint brakes before a bound while every tick is late: %i", (direction) => {
  const rig = new Rig([slide({ position: [-1, 1], acceleration: 1 })], { latencySeconds: 0 });
  const path = travel(rig, direction, 100, 0.04).map((position) => direction * position);
  expect(Math.max(...path)).toBeLessThanOrEqual(1);
  expect(path.at(-1)).toBeGreaterThan(0.99);
});

test("a late tick neither holds back a velocity joint in the open, nor delays the braking that it has begun", () => {
  const rig = new Rig([slide({ acceleration: 2, jerk: 1000 })]);
  rig.run([1], 10);
  const gainOver = (wanted, seconds) => -rig.value + rig.run([wanted], 1, seconds)[0];
  expect(gainOver(1, 0.04)).toBeCloseTo(2 * 0.02, 9);
  rig.tick([-1]);
  expect(gainOver(-1, 0.04)).toBeCloseTo(-2 * 0.04, 9);
});

test("a velocity joint that is asked to stop beside a bound is not said to be held back by it", () => {
  const rig = new Rig([slide()], { start: [-2] });
  rig.run([1], 3);
  rig.tick([0]);
  expect(rig.gate.engaged[0]).toBe(Engaged.acceleration);
});

test("a velocity joint that finds itself too near a bound stops, and is not turned round", () => {
  const rig = new Rig([slide({ acceleration: 1000 })], { latencySeconds: 0 });
  rig.run([1], 3);
  rig.tamper = ({ position }) => position.fill(1.98);
  expect(rig.run([1], 1)).toEqual([0]);
});
