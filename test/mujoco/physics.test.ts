import { readFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { InputError } from "../../src/core/errors.js";
import { fixtures, turntable } from "./support.js";

let physics;
beforeAll(async () => {
  physics = await openPhysics(turntable, { copies: 2 });
});
beforeEach(() => physics.reset([{}, {}]));
afterAll(() => physics.close());

const oneSecond = (controls, more = {}, subject = physics) =>
  subject.step({ controls: Float64Array.from(controls), substeps: 100, ...more });
const near = (...values) => values.map((value) => expect.closeTo(value, 9));
const doubleGain = { element: "actuator", name: "drive", field: "gainprm", scale: 2 };

test("it describes the model", () => {
  expect(physics.spec).toMatchObject({
    timestepSeconds: 0.01,
    restPositions: [0],
    joints: [{ name: "turn", type: "hinge", positionIndex: 0, velocityIndex: 0, range: [-3, 3] }],
    actuators: [{ name: "drive", joint: "turn", controlRange: [-2, 2] }],
    sensors: [
      { name: "angle", index: 0, size: 1 },
      { name: "goal", index: 1, size: 3 },
    ],
    mocapBodies: ["goal"],
  });
});

test("each copy accelerates by its torque over its inertia, and the sensors are up to date", async () => {
  await physics.reset([null, { positions: [0.5], velocities: [1] }]);
  const state = await oneSecond([1, -0.5]);
  expect([...state.velocities]).toEqual(near(2, 0));
  // Semi-implicit Euler: x + v·t + a·t·(t + dt) / 2.
  expect([...state.positions]).toEqual(near(1.01, 0.5 + 1 - 0.505));
  expect([...state.actuatorForces]).toEqual([1, -0.5]);
  expect([state.sensors[0], state.sensors[4]]).toEqual([...state.positions]);
});

test("outside forces and mocap positions hold until that copy is reset", async () => {
  await oneSecond([0, 0], {
    jointForces: Float64Array.of(0.25, 0.25),
    mocapPositions: Float64Array.of(1, 2, 3, 4, 5, 6),
  });
  await physics.reset([{}, null]);
  const { velocities, sensors } = await oneSecond([0, 0]);
  expect([...velocities]).toEqual(near(0, 1));
  expect([...sensors.subarray(1, 4), ...sensors.subarray(5)]).toEqual([0, 0, 0, 4, 5, 6]);
});

test("a change to the model touches one copy, until its next reset", async () => {
  const heavy = { element: "body", name: "table", field: "inertia", set: [2, 2, 2] };
  await physics.reset([{ changes: [doubleGain] }, { changes: [heavy] }]);
  expect([...(await oneSecond([1, 1])).velocities]).toEqual(near(4, 0.5));
  await physics.reset([{ changes: [doubleGain] }, {}]);
  expect([...(await oneSecond([1, 1])).velocities]).toEqual(near(4, 2));
});

test("a narrowed range blocks a joint in mid-episode", async () => {
  await physics.change(0, [{ element: "joint", name: "turn", field: "range", set: [-3, 0.2] }]);
  const { positions } = await oneSecond([1, 1]);
  expect([...positions]).toEqual([expect.closeTo(0.2, 2), ...near(1.01)]);
});

test("a save made after the sidecar has gone continues bit for bit, changes and forces included", async () => {
  const other = await openPhysics(turntable, { copies: 2 });
  for (const subject of [other, physics]) {
    await subject.reset([{ changes: [doubleGain] }, { positions: [2.9] }]);
    await subject.change(1, [{ element: "joint", name: "turn", field: "frictionloss", set: [0.1] }]);
    await oneSecond([1, 1], { jointForces: Float64Array.of(0.1, 0.2) }, subject);
  }
  await other.close();
  const unbroken = structuredClone(await oneSecond([-1, 0.3]));
  await physics.reset([{}, {}]);
  await physics.restore(await other.save());
  expect(await oneSecond([-1, 0.3])).toEqual(unbroken);
});

test("a save of format 1 still loads", async () => {
  // At rest with the first copy's gain doubled.
  await physics.restore(readFileSync(`${fixtures}/physics-1.bin`));
  expect([...(await oneSecond([1, 1])).velocities]).toEqual(near(4, 2));
});

test("an unstable simulation is an error, not a quiet restart", async () => {
  await expect(oneSecond([0, 0], { jointForces: Float64Array.of(0, 1e30) })).rejects.toThrow(/unstable/);
});

test("mistakes are named", async () => {
  await expect(physics.change(0, [{ ...doubleGain, name: "drove" }])).rejects.toThrow(/actuator "drove".*drive/);
  await expect(physics.change(0, [{ ...doubleGain, field: "gain_" }])).rejects.toThrow('no parameter "gain_"');
  await expect(oneSecond([1])).rejects.toThrow("Expected 2 controls, but found 1.");
  const error = await openPhysics({ xml: "<mujoco>\n<wheel/></mujoco>" }, { copies: 1 }).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(/wheel.*line 2/s);
});
