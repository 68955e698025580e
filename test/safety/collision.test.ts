import { expect, test } from "vitest";
import { Random } from "../../src/core/random.js";
import { Engaged } from "../../src/safety/verdict.js";
import { motor, Rig, servo, slide, wheel } from "../support/gate-rig.js";

/** A tool on two slides, x and z. Each gap is a function of the two, in metres. */
function gantry(gapOfPair, start, more = {}, options = {}) {
  const collisionModel = {
    pairs: Object.keys(gapOfPair),
    reach: [1, 1],
    measureGaps: ([x, z], gaps) => gaps.set(Object.values(gapOfPair).map((gap) => gap(x, z))),
  };
  const axis = (name) => servo({ name, unit: "m", ...more });
  return new Rig([axis("x"), axis("z")], { start, collisionModel, ...options });
}

const table = (_, z) => z;
const wall = (x) => 1 - x;

function lowest(rig, wanted, count, gap = table) {
  let least = Infinity;
  for (let tick = 0; tick < count; tick++) {
    rig.tick(wanted);
    least = Math.min(least, gap(...rig.positions));
  }
  return least;
}

test.each([{}, { jerk: 100 }])("an arm driven at the table stops just above it, with no fault: %j", (more) => {
  const rig = gantry({ wall, table }, [0, 0.5], more);
  expect(lowest(rig, [0, -1], 70)).toBeGreaterThanOrEqual(0.005);
  expect(rig.values[1]).toBeLessThan(0.009);
  expect(rig.gate.status).toBe("armed");
  expect([...rig.gate.engaged].map((bits) => bits & Engaged.collision)).toEqual([0, Engaged.collision]);
});

test("far from everything, the guard changes nothing", () => {
  const free = new Rig([servo({ unit: "m" }), servo({ unit: "m" })], { start: [0, 0.5] });
  expect(gantry({ table }, [0, 0.5]).run([0.5, 0.2], 40)).toEqual(free.run([0.5, 0.2], 40));
});

test("an arm pressed toward the table slides along it at full speed", () => {
  const rig = gantry({ table }, [0, 0.02]);
  expect(rig.ticksUntil(() => rig.value === 1, [1, -1])).toBe(Math.ceil((1 + 1 / 8) * 50));
});

test("a blocked joint does not hold up those after it", () => {
  const rig = gantry({ wall }, [0.99, 0]);
  expect(rig.ticksUntil(() => rig.values[1] === 1, [2, 1])).toBe(Math.ceil((1 + 1 / 8) * 50));
});

test("joints that are clear together are not held back for what one would hit alone", () => {
  const rig = gantry({ slope: (x, z) => z - x }, [0, 0.006]);
  expect(rig.ticksUntil(() => rig.value === 1, [1, 1.006])).toBe(Math.ceil((1 + 1 / 8) * 50));
});

test("a fast arm does not jump through something thin", () => {
  const sheet = (x) => Math.abs(x - 1);
  const rig = gantry({ sheet }, [0, 0], { velocity: 4 }, { rate: 20 });
  rig.run([2, 0], 40);
  expect(rig.value).toBeLessThanOrEqual(0.995);
  expect(rig.value).toBeGreaterThan(0.95);
});

test("hostile commands and stops never bring it into contact", () => {
  const post = (x, z) => Math.hypot(x - 0.15, z - 0.15) - 0.02;
  const random = new Random(5);
  const rig = gantry({ post, table }, [0, 0.1], { position: [-0.1, 0.4], acceleration: 3 });
  for (let round = 0; round < 40; round++) {
    const through = rig.values.map((value) => 0.15 + 5 * (0.15 - value) + random.normal(0, 0.05));
    const wanted = round % 5 === 4 ? "idle" : through;
    expect(lowest(rig, wanted, 15, (x, z) => Math.min(post(x, z), z))).toBeGreaterThan(0);
  }
  expect(rig.gate.engagedCounts().collision).toBeGreaterThan(20);
});

test("an arm that starts in contact can move out but hardly further in, and then keeps the margin", () => {
  const rig = gantry({ table, wall }, [0.9, -0.03], { acceleration: 1 });
  expect(lowest(rig, [2, -1], 40)).toBeCloseTo(-0.0318, 3);
  expect(wall(rig.value)).toBeGreaterThanOrEqual(0.005);
  rig.run([0.9, 0.05], 40);
  expect(rig.values[1]).toBe(0.05);
  expect(lowest(rig, [0.9, -1], 40)).toBeGreaterThanOrEqual(0.005);
});

test("arming again in contact is no trap", () => {
  const rig = gantry({ table }, [0, 0.5], { acceleration: 1 });
  rig.tick("idle");
  rig.gate.disarm();
  rig.positions[1] = -0.03;
  rig.wait();
  rig.arm();
  expect(lowest(rig, [0, -1], 20)).toBeCloseTo(-0.0318, 3);
});

test("a joint that has been shoved into contact can slide along it, and leave", () => {
  const rig = gantry({ table }, [0, 0.1], { mode: "velocity" });
  rig.tick("idle");
  rig.positions[1] = -0.05;
  rig.tick("idle");
  expect([rig.run([0.2, -1], 5).at(-1), rig.values[1]]).toEqual([0.2, 0]);
  rig.run([0, 0.2], 50);
  expect(rig.positions[1]).toBeGreaterThan(0.1);
});

test("noise does not let a velocity joint sink through the margin", () => {
  const rig = gantry({ table }, [0, 0.01], { mode: "velocity", acceleration: 0.5 });
  const random = new Random(1);
  rig.tamper = ({ position }) => (position[1] += random.uniform(-0.001, 0.001));
  expect(lowest(rig, [0, -1], 300)).toBeGreaterThan(0.003);
});

test("a wild velocity reading does not keep the guard searching", () => {
  let measured = 0;
  const measureGaps = (_, gaps) => {
    measured++;
    gaps.fill(0.02);
  };
  const collisionModel = { pairs: ["far"], reach: [1], measureGaps };
  const rig = new Rig([motor()], { collisionModel });
  rig.tamper = ({ velocity }) => velocity.fill(100);
  rig.tick([0]);
  expect(measured).toBeLessThan(100);
});

test("a gap that is not a number stops all motion", () => {
  const rig = gantry({ broken: (x) => (x > 0.1 ? NaN : 1) }, [0, 0]);
  expect(Math.max(...rig.run([1, 0], 30))).toBeLessThanOrEqual(0.1);
});

test("a slow move into the table ends above it, as interrupted", () => {
  const rig = gantry({ table }, [0, 0.03]);
  rig.gate.moveSlowly([0.05, -0.01]);
  rig.ticksUntilMoved();
  expect([rig.gate.move, rig.value]).toEqual(["interrupted", 0.05]);
  expect(rig.values[1]).toBeGreaterThanOrEqual(0.005);
  expect(rig.gate.engagedCounts().collision).toBeGreaterThan(0);
});

test("a slow move at something thin ends before it, as interrupted", () => {
  const sheet = (x) => (x > 0.0001 && x < 0.0003 ? -1 : 0.005);
  // Its first tick would end at 0.2 mm, and it would come to rest at 0.4 mm.
  const rig = gantry({ sheet }, [0, 0], { acceleration: 1 });
  rig.gate.moveSlowly([1, 0]);
  rig.tick("idle");
  expect([rig.gate.move, rig.value]).toEqual(["interrupted", 0]);
});

test("parking may end resting on the table, but passes through nothing else", () => {
  const rig = gantry({ table, wall }, [0.5, 0.03]);
  rig.tick("idle");
  rig.gate.park([NaN, -0.01]);
  rig.ticksUntilMoved();
  expect([rig.gate.move, ...rig.values]).toEqual(["arrived", 0.5, -0.01]);
  rig.run([0.5, 0.1], 20);
  expect(lowest(rig, [0.5, -1], 30)).toBeGreaterThanOrEqual(0.005);

  const shelved = gantry({ shelf: (_, z) => Math.abs(z - 0.02) }, [0, 0.04]);
  shelved.gate.stop("SIGINT");
  shelved.gate.park([0, -0.02]);
  shelved.ticksUntilMoved();
  expect(shelved.gate.move).toBe("interrupted");
  expect(shelved.values[1]).toBeGreaterThanOrEqual(0.025);
});

test("a slow move that replaces parking keeps the margin", () => {
  const rig = gantry({ table }, [0, 0.03]);
  rig.gate.park([0, -0.01]);
  rig.gate.moveSlowly([0, -0.01]);
  expect(lowest(rig, "idle", 50)).toBeGreaterThanOrEqual(0.005);
});

test("a blocked arm stops pushing even where its model sees a contact", () => {
  const rig = gantry({ table }, [0, 0.02]);
  rig.confine(1, -0.02, -0.02);
  rig.run([0, 0.02], 40);
  expect([rig.gate.fault.rule, rig.values[1]]).toEqual(["following error", -0.02]);
});

test.each([
  ["velocity", slide({ unit: "m" }), 1, {}],
  ["effort", motor({ unit: "m" }), 2, { rate: 200, latencySeconds: 0.005 }],
])("a joint in %s mode is kept off an obstacle on either side", (_, joint, push, options) => {
  const collisionModel = { pairs: ["walls"], reach: [1], measureGaps: ([x], gaps) => gaps.set([0.5 - Math.abs(x)]) };
  for (const side of [1, -1]) {
    const rig = new Rig([joint], { collisionModel, ...options });
    const least = lowest(rig, [side * push], 200, (x) => 0.5 - side * x);
    expect(least).toBeGreaterThan(0);
    expect(least).toBeLessThan(0.1);
    rig.run([-side * push], 100);
    expect(side * rig.positions[0]).toBeLessThan(0.2);
  }
});

test("an arm's obstacle does not brake the base that carries it", () => {
  const drive = { kind: "twist", linear: "forward", angular: "turn" };
  const base = { drive, linearVelocity: 1, linearAcceleration: 8, angularVelocity: 1, angularAcceleration: 8 };
  const measureGaps = ([forward, , z], gaps) => gaps.set([z - forward]);
  const collisionModel = { pairs: ["table"], reach: [1, 1, 1], measureGaps };
  const rig = new Rig([wheel("forward"), wheel("turn"), servo()], { start: [0, 0, 0.1], base, collisionModel });
  expect(rig.run([1, 0, -1], 30).at(-1)).toBe(1);
  expect(rig.values[2]).toBeCloseTo(0.007, 2);
});

test("effort that only bears a joint's weight is not taken for a push toward an obstacle", () => {
  let ceiling = 1;
  const collisionModel = { pairs: ["ceiling"], reach: [1], measureGaps: ([z], gaps) => gaps.set([ceiling - z]) };
  const rig = new Rig([motor({ unit: "m" })], { collisionModel, rate: 200, latencySeconds: 0.005 });
  rig.weights[0] = -1;
  rig.run("idle", 200);
  ceiling = rig.positions[0] + 0.01;
  rig.tick([1]);
  expect([rig.value, rig.gate.engaged[0]]).toEqual([1, 0]);
});
