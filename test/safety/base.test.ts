import { expect, test } from "vitest";
import { Random } from "../../src/core/random.js";
import { Engaged } from "../../src/safety/verdict.js";
import { Rig, servo, steps, wheel } from "../support/gate-rig.js";

const speeds = { linearVelocity: 0.5, linearAcceleration: 1, angularVelocity: 2, angularAcceleration: 4 };
const wheels = { kind: "wheels", left: "left", right: "right", wheelRadius: 0.05, wheelSeparation: 0.4 };
const twistOf = ([left, right]) => [(0.05 * (left + right)) / 2, (0.05 * (right - left)) / 0.4];
const closeTo = (values) => values.map((value) => expect.closeTo(value, 9));

function rover(left = {}, right = {}) {
  const strong = { velocity: 40, acceleration: 400 };
  const joints = [wheel("left", { ...strong, ...left }), wheel("right", { ...strong, ...right })];
  return new Rig(joints, { base: { drive: wheels, ...speeds } });
}

const fence = { signal: "pose", x: [1, 2], y: [-3, -2] };

/** A base commanded by its linear and angular velocity, whose pose is reported `delayTicks` late. */
function fenced(pose, delayTicks = 5, options = {}) {
  const base = { drive: { kind: "twist", linear: "forward", angular: "turn" }, ...speeds, fence };
  const joints = [wheel("forward", { unit: "m" }), wheel("turn", { velocity: 2 })];
  const rig = new Rig(joints, { base, signals: { pose: 3 }, armed: false, ...options });
  const late = Array(delayTicks).fill([...pose]);
  let then = rig.now;
  rig.tamper = ({ signals }) => {
    const [distance, turn] = rig.values.map((velocity) => velocity * (rig.now - then));
    then = rig.now;
    pose[0] += distance * Math.cos(pose[2] + turn / 2);
    pose[1] += distance * Math.sin(pose[2] + turn / 2);
    pose[2] += turn;
    late.push([...pose]);
    signals.get("pose").values.set(late.shift());
  };
  rig.wait();
  rig.arming = rig.arm();
  return rig;
}

const inside = ([x, y]) => Math.min(x - 1, 2 - x, y + 3, -2 - y);

function closest(rig, pose, wanted, count, seconds) {
  let least = Infinity;
  for (let tick = 0; tick < count; tick++) {
    rig.tick(wanted, seconds);
    least = Math.min(least, inside(pose));
  }
  return least;
}

test.each([
  { wanted: [30, 30], first: [0.02, 0], last: [0.5, 0] },
  { wanted: [30, -30], first: [0, -0.08], last: [0, -2] },
  { wanted: [-10, -30], first: [-0.02, -0.05], last: [-0.5, -1.25] },
  { wanted: [1e308, 1e308], first: [0.02, 0], last: [0.5, 0] },
])("a base keeps its linear and angular limits, and its curve: $wanted", ({ wanted, first, last }) => {
  const rig = rover();
  rig.tick(wanted);
  expect(twistOf(rig.values)).toEqual(closeTo(first));
  rig.run(wanted, 30);
  expect(twistOf(rig.values)).toEqual(closeTo(last));
  expect([...rig.gate.engaged]).toEqual([Engaged.base, Engaged.base]);
});

test("a base also keeps each wheel's own limits", () => {
  const weak = { velocity: 2, acceleration: 5 };
  for (const sign of [1, -1]) {
    const [weakLeft, weakRight] = [rover(weak), rover({}, weak)];
    for (const rig of [weakLeft, weakRight]) rig.tick([sign, sign]);
    expect([...weakLeft.values, ...weakRight.values]).toEqual(closeTo(Array(4).fill(sign * 0.1)));
    for (const rig of [weakLeft, weakRight]) rig.run([sign * 3, sign * 3], 40);
    expect([...weakLeft.values, ...weakRight.values]).toEqual([2, 3, 3, 2].map((value) => sign * value));
    expect([weakLeft.gate.engaged[0], weakRight.gate.engaged[0]]).toEqual([Engaged.base, Engaged.base]);
  }
});

test("a command within a base's limits passes unchanged", () => {
  const rig = rover();
  rig.run([3, 5], 20);
  expect([...rig.values, ...rig.gate.engaged]).toEqual([3, 5, 0, 0]);
});

test("a stopped base brakes at its own limit, not its wheels'", () => {
  const rig = rover();
  rig.run([10, 10], 30);
  rig.gate.stop("SIGINT");
  const commands = rig.run([10, 10], 26);
  expect(steps(commands.slice(0, 20))).toEqual(closeTo(Array(19).fill(-0.4)));
  expect(rig.values).toEqual([0, 0]);
});

test.each([0, 1, 2, 3].flatMap((quarter) => [1, -1].map((gear) => [quarter, gear])))(
  "a base stops just inside its fence, allowing for latency: side %i, gear %i",
  (quarter, gear) => {
    const pose = [1.5, -2.5, (quarter * Math.PI) / 2];
    const rig = fenced(pose);
    const least = closest(rig, pose, [gear, 0], 100);
    expect(least).toBeGreaterThanOrEqual(0);
    expect(least).toBeLessThan(0.01);
    expect([rig.gate.status, rig.gate.engaged[0]]).toEqual(["armed", Engaged.base | Engaged.fence]);
    expect(rig.run([-gear, 0], 25).at(-1)).toBeCloseTo(-gear * 0.5, 9);
  },
);

test("a base stays inside its fence while every tick is late", () => {
  const pose = [1.1, -2.5, 0];
  expect(closest(fenced(pose, 0, { latencySeconds: 0 }), pose, [1, 0], 80, 0.04)).toBeGreaterThanOrEqual(0);
});

test.each([1, -1])("a base stays inside its fence while its pose does not come: %i", (gear) => {
  const pose = [1.5, -2.5, 0];
  const rig = fenced(pose, 0, { staleSeconds: 10 });
  const { stampSeconds } = rig.state.signals.get("pose");
  const report = rig.tamper;
  rig.tamper = (state) => {
    report(state);
    state.signals.get("pose").stampSeconds = stampSeconds;
  };
  expect(closest(rig, pose, [gear, 0], 100)).toBeGreaterThanOrEqual(0);
  expect(inside(pose)).toBeLessThan(0.01);
});

test("a base drives along its fence at full speed, and turns on the spot to leave it", () => {
  const along = fenced([1.1, -2.001, 0]);
  expect(along.run([1, 0], 25).at(-1)).toBeCloseTo(0.5, 9);

  const pose = [2, -2.5, 0];
  const facing = fenced(pose);
  facing.run([0.5, 0.4], 10);
  expect(facing.values).toEqual(closeTo([0, 0.4]));
});

test.each([
  [1, 1],
  [1, -1],
  [-1, 1],
])("a base beside its fence allows for how far it may turn before it stops: gear %i, turn %i", (gear, turn) => {
  // Latency, two ticks and half of its braking come to 0.39 s, in which it goes 0.195 m and turns 0.39 rad.
  const swerve = 0.195 * Math.sin(0.39);
  const speedAt = (distance) => {
    const rig = fenced([1.5, -2.5, 0]);
    rig.tamper = ({ signals }) => signals.get("pose").values.set([1.5, -2 - distance, 0]);
    return gear * rig.run([gear * 0.5, turn], 35).at(-1);
  };
  expect(speedAt(swerve + 0.001)).toBe(0.5);
  expect(speedAt(swerve - 0.001)).toBeLessThan(0.5);
});

test("wheels turn a base on the spot at its fence, at no more than its limit", () => {
  const joints = [
    wheel("left", { velocity: 40, acceleration: 400 }),
    wheel("right", { velocity: 40, acceleration: 400 }),
  ];
  const rig = new Rig(joints, { base: { drive: wheels, ...speeds, fence }, signals: { pose: 3 }, armed: false });
  rig.state.signals.get("pose").values.set([2, -2.5, 0]);
  rig.arm();
  rig.run([0, 20], 30);
  expect(twistOf(rig.values)).toEqual(closeTo([0, 2]));
});

test("hostile commands never take a base through its fence", () => {
  const random = new Random(2);
  const pose = [1.5, -2.5, 0];
  const rig = fenced(pose);
  for (let round = 0; round < 60; round++) {
    const wanted = [round % 12 < 6 ? 1 : -1, random.normal(0, 1.5)];
    expect(closest(rig, pose, wanted, 5 + random.below(30))).toBeGreaterThanOrEqual(0);
  }
  expect(rig.gate.engagedCounts().fence).toBeGreaterThan(100);
});

test("a base a little outside its fence can only drive back in", () => {
  const rig = fenced([2.25, -2.5, 0]);
  expect(rig.run([1, 0], 5).at(-1)).toBe(0);
  expect(rig.run([-1, 0], 25).at(-1)).toBeCloseTo(-0.5, 9);
});

test("arming forgets how the base was moving", () => {
  const pose = [1.2, -2.5, 0];
  const rig = fenced(pose, 0);
  rig.run([1, 0.5], 25);
  rig.gate.disarm();
  rig.state.signals.get("pose").values.set([1.1, -2.000001, 0]);
  const { now } = rig;
  rig.tamper = ({ signals }) => (signals.get("pose").stampSeconds = now);
  rig.arm();
  rig.tick([1, 0]);
  rig.tamper = () => {};
  expect(rig.run([1, 0], 1)).toEqual(closeTo([0.04]));
});

test.each([[[2.5, -2.5, 0]], [[1.5, -3.5, 0]]])("a base far outside its fence is not armed: %j", (pose) => {
  const message = 'fence on "pose": the base is 0.5 m outside, and the limit is 0.25 m';
  expect(fenced(pose).arming.fault).toEqual({ rule: "fence", joint: "pose", value: 0.5, limit: 0.25, message });
});

test.each([
  ["goes missing", (signals) => signals.delete("pose")],
  ["is not a number", (signals) => signals.get("pose").values.fill(NaN, 1, 2)],
])("a pose that %s latches a stop", (_, spoil) => {
  const rig = fenced([1.5, -2.5, 0]);
  rig.tamper = ({ signals }) => spoil(signals);
  expect(rig.ticksUntilStopped([0.1, 0])).toBeGreaterThan(9);
  expect(rig.gate.fault).toMatchObject({ rule: "stale state", joint: "pose" });
});

function guarded(rule, values) {
  const rig = new Rig([servo()], {
    stopSignals: [{ signal: "sensor", ...rule }],
    signals: { sensor: 3 },
    armed: false,
  });
  rig.sensor = rig.state.signals.get("sensor");
  rig.sensor.values.set(values);
  rig.arm();
  return rig;
}

test.each([
  { rule: { above: 0.5 }, fine: [0.5, -9, 0], bad: [0, 1, 0], value: 1, limit: 0.5, detail: "1 is above 0.5" },
  {
    rule: { below: 0.3 },
    fine: [NaN, 0.3, Infinity],
    bad: [NaN, 0.2, 4],
    value: 0.2,
    limit: 0.3,
    detail: "0.2 is below 0.3",
  },
])("a bumper or the nearest laser range latches a stop at once: $rule", ({ rule, fine, bad, value, limit, detail }) => {
  const rig = guarded(rule, fine);
  expect(rig.ticksUntilStopped([0], 15)).toBe(Infinity);
  rig.sensor.values.set(bad);
  const message = `stop signal on "sensor": ${detail}`;
  expect(rig.tick([0]).fault).toEqual({ rule: "stop signal", joint: "sensor", value, limit, message });
  expect(rig.arm().kind).toBe("refused");
  rig.sensor.values.set(fine);
  expect(rig.arm().kind).toBe("armed");
});

test.each([
  ["goes missing", (rig) => rig.state.signals.clear()],
  ["holds no number", (rig) => rig.sensor.values.fill(NaN)],
])("a stop signal that %s latches a stop, and blocks arming", (_, spoil) => {
  const rig = guarded({ above: 1, staleSeconds: 0.51 }, [0, 0, 0]);
  spoil(rig);
  expect(rig.ticksUntilStopped([0])).toBe(26);
  expect(rig.gate.fault).toMatchObject({ rule: "stale state", joint: "sensor" });

  const other = guarded({ above: 1 }, [0, 0, 0]);
  other.gate.disarm();
  spoil(other);
  expect(other.arm().kind).toBe("refused");
});
