import { expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { Rig, servo, slide, steps, wheel } from "../support/gate-rig.js";

const pair = (options) => new Rig([servo(), servo({ name: "wrist" })], options);

test("a stop brakes within the limits: velocity goes to zero, and position holds", () => {
  const rig = new Rig([servo(), wheel("wheel", { acceleration: 4 }), servo({ name: "still" })]);
  rig.run([2, 1, 0], 20);
  const stopsAt = rig.value + 1 / (2 * 8);
  rig.gate.stop("SIGTERM");
  expect(rig.gate.atRest).toBe(false);
  rig.tick([2, 1, 0]);
  expect([...rig.gate.engaged]).toEqual([0, 0, 0]);
  // The wheel brakes for 0.25 s, and that takes the latency of 0.1 s to show.
  const seconds = (1 + rig.ticksUntil(() => rig.gate.atRest, [2, 1, 0])) / 50;
  expect(seconds).toBeGreaterThan(0.35);
  expect(seconds).toBeLessThan(0.41);
  rig.confine(0, -2, stopsAt - 0.07);
  rig.run("idle", 20);
  expect(rig.values).toEqual([expect.closeTo(stopsAt, 12), 0, 0]);
  expect([...rig.gate.command.velocities]).toEqual([0, 0, 0]);
});

test("a wheel that keeps its speed is not at rest", () => {
  const rig = new Rig([wheel("wheel")]);
  rig.run([1], 30);
  expect(rig.gate.atRest).toBe(false);
});

test("after a block the goal moves once to the measured position, and does not follow the sag", () => {
  const rig = pair();
  rig.confine(0, -2, 0.3);
  rig.ticksUntilStopped([2, 2]);
  const wristStopsAt = rig.values[1] + 0.84 ** 2 / (2 * 8);
  rig.tamper = ({ position }) => {
    position[0] = Math.min(position[0] - 0.07, 0.3);
    position[1] -= 0.07;
  };
  const retreat = steps(rig.run("idle", 12));
  expect(Math.min(...retreat)).toBeLessThan(-0.01);
  rig.ticksUntil(() => rig.gate.atRest, "idle");
  const relaxed = [0.3, expect.closeTo(wristStopsAt - 0.07, 9)];
  expect(rig.values).toEqual(relaxed);
  rig.tamper = ({ position }) => position.fill(-0.2);
  rig.run("idle", 40);
  expect(rig.values).toEqual(relaxed);
});

test("the robot is not at rest until every joint has stopped pushing", () => {
  const rig = new Rig([servo(), wheel("wheel", { followingError: 0.01, acceleration: 1000 })]);
  rig.tamper = ({ position, velocity }) => ([position[0], velocity[1]] = [0.1, 1]);
  rig.ticksUntilStopped([0, 0]);
  expect(rig.gate.atRest).toBe(false);
  rig.ticksUntil(() => rig.gate.atRest, "idle");
  expect(rig.values).toEqual([0.1, 0]);
});

test("after an overload the goal moves to the measured position, but never out of range", () => {
  const rig = pair({ start: [0, 1.95] });
  rig.tamper = ({ position, load }) => {
    position.set([-0.05, 2.03]);
    load[0] = 1;
  };
  rig.run([0, 1.95], 60);
  expect([rig.gate.fault.rule, ...rig.values]).toEqual(["overload", -0.05, 2]);
});

test("a joint that has relaxed does not follow the sag once the overload has passed", () => {
  const rig = new Rig([servo()]);
  rig.state.load[0] = 1;
  rig.ticksUntilStopped([0]);
  rig.state.load[0] = 0;
  rig.tamper = ({ position }) => (position[0] -= 0.05);
  expect(rig.run("idle", 20).at(-1)).toBe(0);
});

test("a joint whose readings are stale is not sent to the last of them", () => {
  const rig = pair();
  rig.tamper = ({ position, stampSeconds }) => ([position[1], stampSeconds[1]] = [0.1, 100.01]);
  rig.ticksUntilStopped([0, 0]);
  const silence = rig.tamper;
  rig.tamper = (state) => {
    silence(state);
    state.position[0] = 0.13;
  };
  rig.run("idle", 40);
  expect(rig.values).toEqual([0.13, 0]);
});

test("a joint relaxes again after each re-arm", () => {
  const rig = new Rig([servo()]);
  for (const obstacle of [0.3, 0.6]) {
    rig.confine(0, -2, obstacle);
    expect(rig.run([2], 80).at(-1)).toBe(obstacle);
    rig.arm();
    expect(rig.run("idle", 10).at(-1)).toBe(obstacle);
  }
});

test("a slow move goes at a quarter of the speed limit, leaves out NaN, and waits for the robot to follow", () => {
  const rig = new Rig([servo(), servo({ name: "wrist" }), wheel("wheel")], { start: [0, 1, 5] });
  rig.gate.moveSlowly([0.2, NaN, 0]);
  expect(Math.max(...steps(rig.run("idle", 30)))).toBeCloseTo(0.25 / 50, 9);
  rig.ticksUntil(() => rig.value === 0.2, "idle");
  expect(rig.gate.move).toBe("moving");
  expect(rig.ticksUntilMoved()).toBeGreaterThanOrEqual(5);
  rig.tick([0.2, 1, 0]);
  expect([rig.gate.move, ...rig.values, rig.positions[2]]).toEqual(["arrived", 0.2, 1, 0, 5]);
});

test("a slow move that takes over at speed slows within the limits, and does not overshoot", () => {
  const rig = new Rig([servo({ acceleration: 40 })]);
  rig.run([2], 10);
  const goal = rig.value + 0.016;
  rig.gate.moveSlowly([goal]);
  expect(Math.max(...rig.run("idle", 3))).toBe(goal);
});

test("a slow move has not arrived merely because the clock stands still", () => {
  const rig = new Rig([servo(), slide()]);
  for (const pose of [
    [1, NaN],
    [NaN, 1],
  ]) {
    rig.gate.moveSlowly(pose);
    rig.tick("idle", 0);
    expect(rig.gate.move).toBe("moving");
  }
});

test.each([
  { unit: "rad", goal: 0.3, speed: 0.25, near: 0.02 },
  { unit: "m", goal: -0.05, speed: 0.05, near: 0.002 },
])("a velocity joint moves slowly to a pose: $goal $unit", ({ unit, goal, speed, near }) => {
  const rig = new Rig([slide({ unit })], { start: [-2 * goal] });
  rig.gate.moveSlowly([goal]);
  expect(rig.run("idle", 3).at(-1)).toBeCloseTo(Math.sign(goal) * speed, 9);
  rig.ticksUntilMoved();
  expect([rig.gate.move, rig.value]).toEqual(["arrived", 0]);
  expect(Math.abs(rig.positions[0] - goal)).toBeLessThanOrEqual(near);
});

test("a velocity joint that is as good as at a pose stays still", () => {
  const rig = new Rig([slide()]);
  rig.gate.moveSlowly([0.015]);
  expect([rig.run("idle", 1), rig.gate.move]).toEqual([[0], "arrived"]);
});

test("a command ends a slow move, for good", () => {
  const rig = new Rig([servo()]);
  rig.gate.moveSlowly([1]);
  rig.tick([0]);
  expect(rig.gate.move).toBe("interrupted");
  expect(rig.run("idle", 5).at(-1)).toBe(0);
});

test("a stop ends a slow move and starts none", () => {
  const rig = new Rig([servo()]);
  rig.gate.moveSlowly([1]);
  rig.run("idle", 5);
  rig.gate.stop("SIGHUP");
  expect(rig.gate.move).toBe("interrupted");
  rig.gate.moveSlowly([1]);
  expect(rig.run("idle", 30).at(-1)).toBeLessThan(0.03);
  expect(rig.gate.move).toBe("interrupted");
});

test("a disarmed gate starts no move", () => {
  for (const method of ["moveSlowly", "park"]) {
    const { gate } = new Rig([servo()], { armed: false });
    gate[method]([1]);
    expect(gate.move).toBe("interrupted");
  }
});

test("the operator can park a hot robot while it is stopped, and it stays stopped", () => {
  const rig = new Rig([servo()]);
  rig.tamper = ({ temperature }) => temperature.fill(70);
  rig.ticksUntilStopped("miss");
  rig.gate.park([-0.2]);
  rig.gate.moveSlowly([1]);
  rig.tick("miss");
  rig.ticksUntil(() => rig.gate.move !== "moving", [NaN]);
  expect([rig.gate.move, rig.gate.status, rig.value]).toEqual(["arrived", "stopped", -0.2]);
});

test("a block ends parking, and the joint stops pushing", () => {
  const rig = new Rig([servo()]);
  rig.gate.stop("SIGINT");
  rig.confine(0, -0.1, 2);
  rig.gate.park([-1]);
  rig.run("idle", 100);
  expect([rig.gate.move, rig.gate.fault.rule, rig.value]).toEqual(["interrupted", "operator", -0.1]);
});

test.each([[[0]], [[0, null]]])("the pose %j is refused", (pose) => {
  const refusal = new InputError("A pose needs one number for each of the 2 joints.");
  expect(() => pair().gate.park(pose)).toThrow(refusal);
});

test.each([1, -1])("a reading that leaps across the range does not send a stopped joint after it: %i", (side) => {
  const rig = new Rig([servo()], { start: [-side * 1.5] });
  rig.tamper = ({ position }) => (position[0] = side * 1.5);
  // The stop comes on the fourth reading, and 1.8 rad/s is the overspeed limit.
  expect(rig.run([-side * 1.5], 60).at(-1)).toBeCloseTo(side * (-1.5 + 4 * 0.02 * 1.8), 9);
});
