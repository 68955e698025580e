import { expect, test } from "vitest";
import { motor, Rig, servo, slide, wheel } from "../support/gate-rig.js";

const pair = (options, more) => new Rig([servo({ name: "shoulder" }), servo(more)], options);

/** A pair whose elbow reports `value` for `quantity`. */
function reporting(quantity, value, more, options) {
  const rig = pair(options, more);
  rig.tamper = (state) => (state[quantity][1] = value);
  return rig;
}

test.each([
  [NaN, "NaN"],
  [-Infinity, "-Infinity"],
  [null, "null"],
  ["0.1", "of type string"],
  [undefined, "of type undefined"],
])("%s in a command latches a stop, and none of that command is used", (value, found) => {
  const rig = pair();
  const message = `invalid command on "elbow": it is ${found}, and must be a finite number`;
  const fault = { rule: "invalid command", joint: "elbow", value: null, limit: null, message };
  expect(rig.tick([1, value])).toEqual({ kind: "stop", command: rig.gate.command, fault });
  expect(rig.values).toEqual([0, 0]);
});

test.each([
  [[1], 1],
  [[1, 1, 1], 3],
  [null, 0],
])("the command %j has the wrong length, and latches a stop", (wanted, length) => {
  const message = `invalid command: it has ${length} values for 2 joints`;
  expect(pair().tick(wanted).fault).toEqual({ rule: "invalid command", joint: null, value: length, limit: 2, message });
});

test("a time that is not a number latches a stop, and the robot still brakes", () => {
  const { gate, state } = new Rig([wheel("wheel")], { staleSeconds: 10 });
  for (let tick = 1; tick <= 2; tick++) gate.step([1], state, 100 + tick * 0.02);
  expect(gate.step([1], state, NaN).fault.message).toBe("invalid command: the time is NaN");
  expect(gate.command.values[0]).toBeCloseTo(0.16);
});

test("state with no new stamp latches a stop", () => {
  const rig = reporting("stampSeconds", 100, {}, { staleSeconds: 0.11 });
  expect(rig.ticksUntilStopped([0, 0])).toBe(6);
  const message = 'stale state on "elbow": its last valid reading is 0.12 s old, and the limit is 0.11 s';
  const value = expect.closeTo(0.12);
  expect(rig.gate.fault).toEqual({ rule: "stale state", joint: "elbow", value, limit: 0.11, message });
});

test("state is stale after 0.2 s, or after five lost replies if that is longer", () => {
  expect(reporting("stampSeconds", 100, {}, { rate: 64 }).ticksUntilStopped([0, 0])).toBe(13);
  expect(reporting("stampSeconds", 100, {}, { rate: 10 }).ticksUntilStopped([0, 0])).toBe(6);
});

test("a stamp frozen in the future, and new stamps on invalid positions, are stale too", () => {
  for (const rig of [reporting("stampSeconds", 1e6), reporting("position", NaN)]) {
    expect(rig.ticksUntilStopped([0, 0])).toBeLessThan(13);
    expect(rig.gate.fault.rule).toBe("stale state");
  }
});

test("equal values with new stamps are not stale", () => {
  expect(pair().ticksUntilStopped([0, 0])).toBe(Infinity);
});

test("the loop's own stall does not count as a joint's silence, nor excuse a later one", () => {
  const rig = reporting("stampSeconds", 100, {}, { staleSeconds: 0.11 });
  rig.tick([0, 0], 5);
  expect(rig.ticksUntilStopped([0, 0], 4)).toBe(Infinity);
  rig.tamper = () => {};
  rig.tick([0, 0]);
  const { now } = rig;
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(now);
  rig.tick([0, 0], 0.08);
  expect(rig.ticksUntilStopped([0, 0])).toBe(2);
});

test.each([0, 4.9])("a reading that is %f s old after the loop's own stall is as good as new, and no better", (age) => {
  const rig = pair({ staleSeconds: 0.11 });
  const stamp = rig.now + 5 - age;
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(stamp);
  rig.tick([0, 0], 5);
  expect(rig.ticksUntilStopped([0, 0])).toBe(6);
});

test.each([1, -1])("a blocked joint latches a following error within half a second: %i", (direction) => {
  const rig = reporting("position", 0);
  expect(rig.ticksUntilStopped([0, direction])).toBeLessThan(25);
  const { fault } = rig.gate;
  expect(fault).toMatchObject({ rule: "following error", joint: "elbow", limit: 0.12 });
  expect(fault.value).toBeGreaterThan(0.12);
  expect(fault.message).toMatch(
    /: it is 0\.\d{1,4} rad from its command, and the limit is 0.12. Is something in its way\?$/,
  );
});

test.each([0, 0.1, 0.3])(
  "a delay of the stated latency is no following error, but a longer one is: %f s",
  (latencySeconds) => {
    const ticksWithDelay = (seconds) => {
      const rig = new Rig([servo({ velocity: 2, followingError: 0.001 })], { latencySeconds });
      const late = Array(Math.round(seconds * 50)).fill(0);
      rig.tamper = ({ position }) => {
        late.push(position[0]);
        position[0] = late.shift();
      };
      return Math.min(rig.ticksUntilStopped([1], 40), rig.ticksUntilStopped([-1], 60));
    };
    expect(ticksWithDelay(latencySeconds)).toBe(Infinity);
    expect(ticksWithDelay(1.25 * latencySeconds + 0.06)).toBeLessThan(40);
  },
);

test("a blocked wheel latches a following error", () => {
  const rig = new Rig([wheel("wheel")]);
  rig.tamper = ({ velocity }) => velocity.fill(0);
  expect(rig.ticksUntilStopped([0.5], 30)).toBe(Infinity);
  expect(rig.ticksUntilStopped([1])).toBeLessThan(25);
  expect(rig.gate.fault.message).toMatch(
    /^following error on "wheel": it is [\d.]+ rad\/s from its command, and the limit is 0.5\./,
  );
});

const measuredRules = [
  { rule: "following error", quantity: "position", fine: -0.12, bad: -0.121, limit: 0.12, holdSeconds: 0.07 },
  { rule: "following error", quantity: "position", fine: 0.011, bad: 0.013, more: { unit: "m" }, holdSeconds: 0.07 },
  { rule: "overspeed", quantity: "velocity", fine: 1.8, bad: -1.81, limit: 1.8, holdSeconds: 0.1 },
  { rule: "overspeed", quantity: "velocity", fine: 1.52, bad: 1.54, more: { unit: "m" }, holdSeconds: 0.1 },
  { rule: "overspeed", quantity: "velocity", fine: 3, bad: 3.1, more: { overspeed: 3 }, limit: 3, holdSeconds: 0.1 },
  { rule: "overspeed", quantity: "velocity", fine: 3.3, bad: 3.31, more: { velocity: 2 }, holdSeconds: 0.1 },
  { rule: "heat", quantity: "temperature", fine: 65, bad: 66, limit: 65, holdSeconds: 0.3 },
  { rule: "heat", quantity: "temperature", fine: 40, bad: 41, more: { temperature: 40 }, holdSeconds: 0.3 },
  { rule: "overload", quantity: "load", fine: 0.9, bad: -0.95, limit: 0.9, holdSeconds: 0.35 },
  { rule: "overload", quantity: "load", fine: 0.5, bad: 0.6, more: { load: 0.5 }, limit: 0.5, holdSeconds: 0.35 },
  { rule: "overload", quantity: "effort", fine: 3, bad: -3.5, more: { effort: 3 }, limit: 3, holdSeconds: 0.35 },
  {
    rule: "out of range",
    quantity: "position",
    fine: 2.19,
    bad: 2.21,
    more: slide({ name: "elbow" }),
    holdSeconds: 0.1,
  },
];

test.each(measuredRules)("$rule fires once $quantity has been $bad for $holdSeconds s", (example) => {
  const { rule, quantity, fine, bad, more, limit = expect.any(Number), holdSeconds } = example;
  expect(reporting(quantity, fine, more).ticksUntilStopped([0, 0], 25)).toBe(Infinity);
  const rig = reporting(quantity, bad, more, { rate: 64 });
  expect(rig.ticksUntilStopped([0, 0])).toBe(Math.ceil(holdSeconds * 64));
  expect(rig.gate.fault).toMatchObject({ rule, joint: "elbow", value: Math.abs(bad), limit });
});

test.each([
  ["velocity", 2.34567, 'overspeed on "elbow": it moves at 2.346 rad/s, and the limit is 1.8'],
  ["temperature", 70, 'heat on "elbow": it is at 70 °C, and stops above 65 °C'],
  ["load", 1, 'overload on "elbow": its load is 1 of full effort, and the limit is 0.9'],
  ["effort", 4, 'overload on "elbow": its effort is 4, and the limit is 3'],
])("a stop on %s names rule, joint, value and limit", (quantity, value, message) => {
  const rig = reporting(quantity, value, { effort: 3 });
  rig.state.load.fill(0.9);
  rig.ticksUntilStopped([0, 0]);
  expect(rig.gate.fault.message).toBe(message);
});

test("wild readings stop nothing, however long the ticks", () => {
  const rig = pair({ rate: 2 });
  let tick = 0;
  rig.tamper = ({ temperature }) => temperature.fill(tick++ % 8 < 2 ? 150 : 30);
  expect(rig.ticksUntilStopped([0, 0])).toBe(Infinity);
  expect(rig.gate.takeWarning()).toBeNull();
});

test("readings that are old when they arrive must hold for as long as any", () => {
  const rig = pair();
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(rig.now - 0.05);
  rig.run([0, 0], 5);
  rig.state.load.fill(1);
  expect(rig.ticksUntilStopped([0, 0])).toBe(Math.ceil(0.35 * 50));
});

test("a reading that is not repeated is judged only once", () => {
  const rig = reporting("temperature", 150, {}, { staleSeconds: 10 });
  rig.tick([0, 0]);
  const { now } = rig;
  rig.tamper = ({ stampSeconds }) => stampSeconds.fill(now);
  expect(rig.ticksUntilStopped([0, 0], 30)).toBe(Infinity);
});

test("shaking that is too fast only half of the time latches a stop", () => {
  const rig = pair();
  let tick = 0;
  rig.tamper = ({ velocity }) => velocity.fill(tick++ % 2 ? 0 : 5);
  expect(rig.ticksUntilStopped([0, 0])).toBeLessThan(25);
});

test("with no velocity reported, overspeed is found from positions, and their noise is not taken for it", () => {
  const falling = (speed) => {
    const rig = new Rig([servo({ followingError: 5 })], { rate: 1000, start: [1], armed: false });
    let tick = 0;
    rig.tamper = ({ position, velocity }) => {
      velocity[0] = NaN;
      position[0] = 1 - (speed * tick) / 1000 + (tick++ % 2) * 0.003;
    };
    rig.wait();
    rig.arm();
    rig.ticksUntilStopped([1], 200);
    return rig.gate.fault;
  };
  expect(falling(1.6)).toBeNull();
  expect(falling(2)).toMatchObject({ rule: "overspeed", value: expect.closeTo(2, 0) });
});

test("full effort is no overload for an effort joint", () => {
  const rig = new Rig([motor()]);
  rig.tamper = ({ load, effort }) => ([load[0], effort[0]] = [1, 2.1]);
  expect(rig.ticksUntilStopped([0], 30)).toBe(Infinity);
});

test("heat gives one warning first, and another after re-arming", () => {
  const rig = reporting("temperature", 55);
  rig.run([0, 0], 20);
  expect(rig.gate.takeWarning()).toBeNull();
  rig.tamper = ({ temperature }) => (temperature[0] = 56);
  for (let arming = 0; arming < 2; arming++) {
    rig.run([0, 0], 20);
    expect(rig.gate.takeWarning()).toMatchObject({ rule: "heat", joint: "shoulder", value: 56, limit: 65 });
    expect([rig.gate.takeWarning(), rig.gate.status]).toEqual([null, "armed"]);
    rig.gate.disarm();
    rig.arm();
    expect(rig.gate.takeWarning()).toBeNull();
  }
});

test("a policy that misses its deadlines latches a stop", () => {
  const rig = pair();
  for (let round = 0; round < 2; round++) {
    expect(rig.ticksUntilStopped("miss")).toBe(13);
    const message = "missed deadlines: the policy has been late for more than the limit of 0.25 s";
    expect(rig.gate.fault).toEqual({ rule: "missed deadlines", joint: null, value: 0.25, limit: 0.25, message });
    rig.arm();
  }
  expect(pair({ deadlineSeconds: 0.05 }).ticksUntilStopped("miss")).toBe(3);
});

test("an occasional missed deadline brakes the robot for that tick, and no more", () => {
  const rig = new Rig([wheel("wheel")]);
  for (let round = 0; round < 20; round++) {
    rig.run([1], 7);
    expect(rig.tick("miss").kind).toBe("send");
    expect(rig.value).toBeCloseTo(1 - 0.16);
  }
});

test("an operator's stop and a driver's fault latch at once, and the first fault is the one kept", () => {
  const rig = pair();
  rig.gate.stop("SIGINT");
  rig.state.fault = { joint: "elbow", message: "it rebooted" };
  rig.gate.stop("SIGTERM");
  const fault = { rule: "operator", joint: null, value: null, limit: null, message: "operator: SIGINT" };
  expect(rig.tick([NaN, 0]).fault).toEqual(fault);

  const other = pair();
  other.state.fault = rig.state.fault;
  expect(other.tick([0, 0]).fault).toMatchObject({ joint: "elbow", message: 'driver on "elbow": it rebooted' });
});

test("only an explicit re-arm clears a stop", () => {
  const rig = pair();
  rig.run([1, 1], 10);
  rig.tick([NaN, 0]);
  const message = "operator: the robot is still braking. Re-arm it once it is at rest.";
  expect(rig.arm().fault.message).toBe(message);
  const held = rig.run([1, 1], 40).at(-1);
  expect(held).toBeLessThan(0.25);
  expect(rig.gate.status).toBe("stopped");
  expect(rig.arm().kind).toBe("armed");
  expect(rig.gate.fault).toBeNull();
  expect(rig.run([1, 1], 60).at(-1)).toBe(1);
});
