// The task terms that imported policies rely on.
import { expect, test } from "vitest";
import { loadTask } from "../../src/robot/tasks/load.js";
import { TaskState } from "../../src/robot/tasks/state.js";
import { twoLinkExperiment } from "../robot/support.js";
import { expectClose } from "../support/close.js";

const offset = { type: "offset", joints: ["elbow", "shoulder"], pose: { shoulder: -0.5, elbow: 1 }, scale: [0.25, 2] };

async function open(observe, action = offset) {
  const { source } = twoLinkExperiment({ name: "test", seconds: 1, action, observe });
  const task = await loadTask(source);
  const state = new TaskState(task, source.robot);
  state.begin([0, 0]);
  const see = () => {
    const observation = new Float32Array(task.observation.names.length);
    task.observe(state, observation);
    return observation;
  };
  const command = (...actions) => {
    const wanted = new Float64Array(2);
    task.command(state, Float32Array.from(actions), wanted);
    state.advance(wanted);
    return wanted;
  };
  return { task, state, see, command };
}

test("an offset action is measured from the default pose, and is observed as the network gave it", async () => {
  const { task, state, see, command } = await open(["positionError", "action"]);
  expectClose(command(8, -0.25), [-1, 3], 1e-9);
  state.position.set([0, 0.25]);
  expectClose(see(), [-0.75, 0.5, 8, -0.25], 1e-6);
  expect(task.home).toEqual([-0.5, 1]);
});

test("a limit clips an offset action", async () => {
  const { task, command } = await open(["action"], { ...offset, limit: 2 });
  expectClose(command(8, -0.25), [-1, 1.5], 1e-9);
  expect(task.action.high).toEqual([2, 2]);
});

test.each([
  [{ pose: { shoulder: 0 } }, /action.pose.*elbow/],
  [{ pose: { shoulder: 0, elbow: 45 } }, /action.pose.elbow/],
  [{ pose: undefined }, /pose/],
  [{ scale: undefined }, /scale/],
  [{ scale: [1, 2, 3] }, /expected 2 values, one for each joint, found 3/],
  [{ type: "absolute" }, /pose/],
])("an offset action with %j is refused", async (change, cause) => {
  await expect(open(["action"], { ...offset, ...change })).rejects.toThrow(cause);
});

test("values are clipped, then scaled, and history can run from the oldest", async () => {
  const { state, see, command } = await open([
    { of: "velocity", limit: 5, scale: [10, -1], history: 2, oldestFirst: true },
  ]);
  state.velocity.set([1, 2]);
  expectClose(see(), [20, -1, 20, -1, 20, -1], 1e-6);
  command(0, 0);
  state.velocity.set([3, 9]);
  expectClose(see(), [20, -1, 20, -1, 50, -3], 1e-6);
});

test.each([
  ["level", [1, 0, 0, 0], [0, 0, -1]],
  ["turned about the vertical", [0.6, 0, 0, 0.8], [0, 0, -1]],
  ["nose down", [1, 0, 1, 0], [1, 0, 0]],
  ["left side up", [1, 1, 0, 0], [0, -1, 0]],
  ["x along y, y along z", [1, 1, 1, 1], [0, -1, 0]],
  ["x along z, y along x", [1, -1, -1, -1], [-1, 0, 0]],
])("gravity in the frame of a body that is %s", async (_, orientation, down) => {
  const { state, see } = await open(["gravity"]);
  state.signal("orientation").set(orientation);
  expectClose(see(), down, 1e-6);
});

test("a phase turns at its frequency, and a simulated signal takes its given values", async () => {
  const { task, state, see, command } = await open([
    { of: "phase", frequency: 12.5, offsets: [0, "180 deg"] },
    { of: "constant", values: [7] },
    { of: "signal", name: "command", size: 2, from: "outside", simulated: [0.5, -1] },
  ]);
  task.supplyGoals(state);
  expectClose(see(), [1, -1, 0, 0, 7, 0.5, -1], 1e-6);
  command(0, 0);
  expectClose(see(), [0, 0, 1, -1, 7, 0.5, -1], 1e-6);
});
