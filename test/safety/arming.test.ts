import { expect, test } from "vitest";
import { Engaged } from "../../src/safety/verdict.js";
import { motor, Rig, servo, slide, steps, wheel } from "../support/gate-rig.js";

test("it starts disarmed, and gives no command until armed", () => {
  const rig = new Rig([servo()], { armed: false });
  rig.gate.stop("nothing is running");
  expect([rig.tick([1]), rig.tick("idle"), rig.tick("miss")]).toEqual(Array(3).fill({ kind: "disarmed" }));
  expect(rig.gate).toMatchObject({ status: "disarmed", fault: null, move: "none", atRest: true });
  expect(rig.gate.takeWarning()).toBeNull();
});

test("ticks change nothing while it is disarmed", () => {
  const rig = new Rig([servo()]);
  rig.run([1], 5);
  rig.gate.disarm();
  const saved = rig.gate.save();
  rig.tick("idle");
  expect(rig.gate.save()).toEqual(saved);
});

test("it arms from the measured pose with no jump", () => {
  const rig = new Rig([servo(), slide(), motor()], { start: [1.3, 0.4, 0.5], armed: false });
  expect(rig.arm()).toEqual({ kind: "armed", command: rig.gate.command });
  expect(rig.values).toEqual([1.3, 0, 0]);
  expect(rig.tick("idle")).toEqual({ kind: "send", command: rig.gate.command });
  expect(rig.values).toEqual([1.3, 0, 0]);
  expect(rig.gate).toMatchObject({ status: "armed", fault: null, move: "none" });
});

test("arming again forgets the motion, goal and alarms of last time", () => {
  const rig = new Rig([servo()]);
  rig.tamper = ({ load }) => load.fill(1);
  rig.gate.moveSlowly([2]);
  rig.run("idle", 15);
  rig.gate.disarm();
  expect(rig.gate).toMatchObject({ status: "disarmed", move: "interrupted", atRest: true });
  rig.positions[0] = -1;
  rig.wait();
  rig.arm();
  expect(rig.run("idle", 15)).toEqual(Array(15).fill(-1));
  expect(rig.gate).toMatchObject({ status: "armed", move: "none" });
});

test("a simulated episode starts clean, even at the time that the last one ended", () => {
  const rig = new Rig([servo()]);
  rig.tick([1]);
  rig.gate.disarm();
  rig.state.position[0] = 1;
  rig.arm();
  expect([rig.value, rig.gate.engaged[0]]).toEqual([1, 0]);
});

test("arming an armed gate changes nothing", () => {
  const rig = new Rig([servo()]);
  rig.run([1], 5);
  const saved = rig.gate.save();
  expect(rig.gate.arm(rig.state, rig.now).kind).toBe("armed");
  expect(rig.gate.save()).toEqual(saved);
});

test.each([1, -1])("a joint found a little outside its range may only creep inward: %i", (side) => {
  const rig = new Rig([servo({ position: [-1.745, 1.745] })], { start: [side * 1.81] });
  expect(rig.run("idle", 3)).toEqual(Array(3).fill(side * 1.81));
  const path = rig.run([side * 3], 20).map((position) => side * position);
  for (const step of steps(path)) expect(step).toBeCloseTo(-0.002, 12);
  expect(rig.gate.engaged[0]).toBe(Engaged.position | Engaged.velocity);
  expect(rig.run([side * 3], 20).at(-1)).toBe(side * 1.745);
});

test("a sliding joint creeps at no more than 2 cm a second", () => {
  const rig = new Rig([servo({ unit: "m" })], { start: [2.015] });
  expect(steps(rig.run([0], 5)).at(-1) * 50).toBeCloseTo(-0.02, 9);
});

test("a folded arm creeps into its range, then moves slowly to its start", () => {
  const rig = new Rig([servo({ velocity: 4, acceleration: 1000 })], { start: [2.1] });
  rig.gate.moveSlowly([1]);
  const speeds = steps(rig.run("idle", 40)).map((step) => -step * 50);
  expect([speeds[10], speeds[38]]).toEqual([expect.closeTo(0.2), expect.closeTo(0.5)]);
  rig.ticksUntilMoved();
  expect([rig.gate.move, rig.value]).toEqual(["arrived", 1]);
});

test.each([1, -1])("a velocity joint found outside its range may only creep inward: %i", (side) => {
  const rig = new Rig([slide()], { start: [side * 2.1] });
  expect(rig.run([side], 3)).toEqual([0, 0, 0]);
  expect(rig.gate.engaged[0]).toBe(Engaged.position);
  expect(rig.run([-side], 5).at(-1)).toBe(-side * 0.1);
  expect(rig.gate.engaged[0]).toBe(Engaged.position);
  expect(rig.run([-side], 60).at(-1)).toBe(-side);
});

test.each([
  { unit: "rad", start: 2.21, limit: 2, near: 2.19 },
  { unit: "m", start: -2.021, limit: -2, near: -2.019 },
])("a joint found far outside its range is refused: $start $unit", ({ unit, start, limit, near }) => {
  const rig = new Rig([servo({ name: "base" }), servo({ unit })], { start: [0, start], armed: false });
  const message = `out of range on "elbow": it is at ${start} ${unit}, too far past its bound of ${limit}. Check its calibration, or move it in by hand.`;
  const fault = { rule: "out of range", joint: "elbow", value: start, limit, message };
  expect(rig.arm()).toEqual({ kind: "refused", fault });
  expect(rig.gate.status).toBe("disarmed");
  rig.state.position[1] = near;
  expect(rig.arm().kind).toBe("armed");
});

test.each([
  ["has never replied", servo(), (state) => (state.stampSeconds[0] = -Infinity)],
  ["has a stamp that is no time", servo(), (state) => (state.stampSeconds[0] = NaN)],
  ["has no position", servo(), (state) => (state.position[0] = NaN)],
  ["has no position, though continuous", servo({ position: "continuous" }), (state) => (state.position[0] = NaN)],
  ["has bounds but no position", slide({ name: "elbow" }), (state) => (state.position[0] = Infinity)],
  ["is driven by effort but has no velocity", motor({ name: "elbow" }), (state) => (state.velocity[0] = NaN)],
])("a joint that %s blocks arming", (_, joint, spoil) => {
  const rig = new Rig([joint]);
  rig.gate.disarm();
  spoil(rig.state);
  const message = 'stale state on "elbow": it has given no valid reading';
  expect(rig.arm().fault).toEqual({ rule: "stale state", joint: "elbow", value: null, limit: 0.2, message });
});

test("old state, heat, a driver's fault and a broken clock each block arming", () => {
  const rule = (spoil) => {
    const rig = new Rig([servo(), servo({ name: "wrist" })]);
    rig.tick([0, 0], 0.5);
    rig.gate.disarm();
    spoil(rig);
    return rig.arm().fault?.rule;
  };
  expect(rule((rig) => (rig.now += 0.21))).toBe("stale state");
  expect(rule((rig) => (rig.state.temperature[0] = 66))).toBe("heat");
  expect(rule((rig) => (rig.state.temperature[0] = 65))).toBeUndefined();
  expect(rule((rig) => (rig.state.fault = { joint: null, message: "no link" }))).toBe("driver");
  expect(rule((rig) => (rig.now = NaN))).toBe("invalid command");
});

test("a wheel needs neither a position nor a velocity reading", () => {
  const rig = new Rig([wheel("wheel")], { armed: false });
  rig.tamper = ({ position, velocity }) => (position[0] = velocity[0] = NaN);
  rig.wait();
  rig.arm();
  expect(rig.run([1], 30).at(-1)).toBe(1);
  expect(rig.run([-1], 30).at(-1)).toBe(-1);
});
