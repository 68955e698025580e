import { describe, expect, test } from "vitest";
import { parseSettings } from "../../adapters/ros/settings.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { twoLink } from "../support/fake-robot.js";
import { expectValid } from "./definitions.js";
import { connectTo, eventually, forward, MockBridge, rosRobot, rover, twoLinkBridge } from "./support.js";

const joint = (name, more = {}) => ({ name, position: [-1, 1], velocity: 1, acceleration: 8, ...more });
const timing = { summary: () => ({ ticks: 50, missedDeadlines: 2, latenessUs: { p50: 1, p99: 2, max: 3 } }) };
const statusOf = (status, fault = null) => ({ gate: { status, atRest: true }, fault, timing });
const twistOf = (x, z) => ({
  linear: { x: expect.closeTo(x), y: 0, z: 0 },
  angular: { x: 0, y: 0, z: expect.closeTo(z) },
});

function expectAllValid({ received, version }) {
  const types = new Map(received.filter(({ op }) => op === "advertise").map(({ topic, type }) => [topic, type]));
  for (const { op, topic, type, msg, action_type, args, latch } of received) {
    if (op === "publish") expectValid(types.get(topic), msg, version);
    if (op === "send_action_goal") expectValid(action_type, args, version);
    if (op === "subscribe") expectValid(type, {}, version);
    expect(latch).not.toBe(true);
  }
}

async function roverBridge(version) {
  const bridge = await MockBridge.open(version);
  bridge.streams["/odom"] = () => bridge.odometry();
  return bridge;
}

test.each([
  [2, "sensor_msgs/JointState", { header: { seq: 1 } }],
  [2, "std_msgs/Float64MultiArray", { data: [null] }],
  [2, "std_msgs/Float64MultiArray", { values: [1] }],
  [1, "sensor_msgs/JointState", { header: { stamp: { sec: 1, nanosec: 0 } } }],
  [1, "std_msgs/msg/Bool", {}],
])("the check of definitions refuses a wrong message: ROS %i, %s, %j", (version, type, message) => {
  expect(() => expectValid(type, message, version)).toThrow(/expected|ROS 1 has no/);
});

describe.each([1, 2])("ROS %i", (version) => {
  test("one robot mixes controllers in a namespace, and every message fits its definition", async () => {
    const bridge = await MockBridge.open(version);
    bridge.streams["/follower/joint_states"] = () => bridge.joints({ a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0 });
    const joints = ["a", "b", "c", "d", "e", "f"].map((name) => joint(name));
    joints.push(joint("g", { mode: "velocity" }), joint("h", { mode: "effort", effort: 9, effortRate: 9 }));
    const commands = [
      { kind: "trajectory", topic: "arm/joint_trajectory", joints: ["b", "a"] },
      { kind: "forward", topic: "wrist/commands", joints: ["d", "c"] },
      { kind: "jointState", topic: "/head", joints: ["e"] },
      { kind: "gripper", topic: "hand/gripper_cmd", joints: ["f"], maxEffort: 5 },
      { kind: "forward", topic: "belt/commands", joints: ["g"] },
      { kind: "forward", topic: "press/commands", joints: ["h"] },
    ];
    const { driver, read } = await connectTo(bridge, { namespace: "follower", commands }, { ...twoLink, joints });
    read();
    await driver.enable({ values: [1, 2, 3, 4, 5, 6, 7, 8] });
    driver.show(statusOf("stopped", { message: "too hot" }));
    await driver.close();

    const time_from_start = version === 1 ? { secs: 0, nsecs: 2e7 } : { sec: 0, nanosec: 2e7 };
    expect(bridge.published("/follower/arm/joint_trajectory")).toEqual([
      { joint_names: ["b", "a"], points: [{ positions: [2, 1], time_from_start }] },
    ]);
    expect(bridge.published("/follower/wrist/commands")).toEqual([{ data: [4, 3] }]);
    expect(bridge.published("/head")).toEqual([{ header: { frame_id: "" }, name: ["e"], position: [5] }]);
    expect(bridge.published("/follower/belt/commands")).toEqual([{ data: [7] }, { data: [0] }]);
    expect(bridge.published("/follower/press/commands")).toEqual([{ data: [8] }, { data: [0] }]);
    const goal = { command: { position: 6, max_effort: 5 } };
    expect(bridge.received).toContainEqual(
      expect.objectContaining(
        version === 1
          ? { topic: "/follower/hand/gripper_cmd/goal", msg: { goal } }
          : { op: "send_action_goal", action: "/follower/hand/gripper_cmd", args: goal },
      ),
    );
    expect(bridge.published("/diagnostics")[0].status).toMatchObject([
      { level: 2, message: "too hot", values: [{ key: "state", value: "stopped" }] },
      { level: 1, values: expect.arrayContaining([{ key: "missed_deadlines", value: "2" }]) },
    ]);
    expect(bridge.count("subscribe", "/follower/reins/stop")).toBe(1);
    expectAllValid(bridge);
  });

  test.each(["twist", "twistStamped"])("wheel speeds go out as a %s, stamped in simulated time", async (kind) => {
    const bridge = await roverBridge(version);
    let seconds = 1;
    bridge.streams["/clock"] = () => ({ clock: bridge.time(Math.min((seconds += 0.5), 7.5)) });
    const settings = { odometry: "/odom", clock: "/clock", commands: [{ kind, topic: "/cmd_vel" }] };
    const { driver } = await connectTo(bridge, settings, rover);
    await eventually(() => expect(driver.clock.simulatedSeconds).toBe(7.5));
    await driver.enable({ values: [2, 6] });
    await driver.close();

    const header = { frame_id: "base_link", stamp: bridge.time(7.5) };
    const twists = [twistOf(0.2, 1), twistOf(0, 0)];
    expect(bridge.published("/cmd_vel")).toEqual(twists.map((twist) => (kind === "twist" ? twist : { header, twist })));
    expectAllValid(bridge);
  });
});

test("a stopped base sends one zero and then nothing, so that another source can take over", async () => {
  const bridge = await roverBridge(2);
  const settings = { odometry: "/odom", commands: [{ kind: "twist", topic: "/cmd_vel" }] };
  const { driver } = await connectTo(bridge, settings, rover);
  await driver.enable({ values: [2, 2] });
  for (let tick = 0; tick < 5; tick++) {
    driver.show(statusOf("stopped"));
    driver.write({ values: [0, 0] });
  }
  await driver.close();
  expect(bridge.published("/cmd_vel")).toEqual([twistOf(0.1, 0), twistOf(0, 0)]);
});

test("a gripper's goal is not repeated, and one that never ends does not hold up the next", async () => {
  const bridge = await twoLinkBridge();
  bridge.holdsGoals = true;
  const gripper = { kind: "gripper", topic: "/hand/gripper_cmd", joints: ["elbow"], maxEffort: 1 };
  const { driver } = await connectTo(bridge, { commands: [{ ...forward, joints: ["shoulder"] }, gripper] });
  const goals = () =>
    bridge.received.filter(({ op }) => op === "send_action_goal").map(({ args }) => args.command.position);
  await driver.enable({ values: [0, 0.1] });
  await eventually(() => {
    driver.write({ values: [0, 0.2] });
    expect(goals()).toContain(0.2);
  });
  driver.write({ values: [0, 0.2] });
  await driver.close();
  expect(goals()).toEqual([0.1, 0.2]);
});

describe("a parallel gripper", () => {
  async function connectWith(parallel, settings = {}) {
    const bridge = await twoLinkBridge();
    const type = "parallel_gripper_action_controller/GripperActionController";
    bridge.services["/rosapi/subscribers"] = () => ({ subscribers: ["/controller"] });
    bridge.services["/controller_manager/list_controllers"] = () => ({
      controller: [{ name: "hand", state: "active", type }],
    });
    const gripper = { kind: "gripper", topic: "/hand/gripper_cmd", joints: ["elbow"], maxEffort: 3, parallel };
    return {
      bridge,
      ...(await connectTo(bridge, { commands: [{ ...forward, joints: ["shoulder"] }, gripper], ...settings })),
    };
  }

  test("takes its goal as a JointState", async () => {
    const { bridge, driver } = await connectWith(true);
    await driver.enable({ values: [0, 0.1] });
    await driver.close();
    expect(bridge.received.find(({ op }) => op === "send_action_goal")).toMatchObject({
      action_type: "control_msgs/action/ParallelGripperCommand",
      args: { command: { name: ["elbow"], position: [0.1], effort: [3] } },
    });
    expectAllValid(bridge);
  });

  test("is not sent the other action, which it would never hear", async () => {
    await (await connectWith(false, { startupSeconds: 0.05 })).expectFault(/needs "parallel: true"/);
  });
});

test("a reset calls its service, but not while a stop stands, and a refusal is an error", async () => {
  const bridge = await twoLinkBridge();
  const answers = [{ success: true }, { success: false, message: "door open" }];
  bridge.services["/reset"] = () => answers.shift();
  const robot = await connectTo(bridge, { reset: "/reset" });
  bridge.publish("/reins/stop", { data: true });
  await robot.expectFault(/a stop was asked for/);
  await expect(robot.driver.reset()).rejects.toThrow(/not reset: a stop was asked for/);
  expect(answers).toHaveLength(2);

  bridge.publish("/reins/stop", { data: false });
  await robot.isReady();
  await robot.driver.reset();
  await expect(robot.driver.reset()).rejects.toThrow(/refused to reset the robot: "door open"/);
  // Without this field, newer bridges give up after 5 s.
  expect(bridge.received.find(({ service }) => service === "/reset").timeout).toBe(60);
});

test.each([
  [{ url: "http://127.0.0.1:9090" }, /driver.url: expected the address of rosbridge/],
  [{ state: "/joint states" }, /driver.state: expected a ROS name/],
  [{ commands: [{ ...forward, joints: ["shoulder"] }] }, /"elbow" must be commanded once, and is 0 times/],
  [{ commands: [{ ...forward, joints: ["shoulder", "elbo"] }] }, /no joint "elbo". Did you mean "elbow"/],
  [{ commands: [{ ...forward, kind: "jointState", topic: "/joint_states" }] }, /would pass for measurements/],
  [{ commands: [{ kind: "twist", topic: "/cmd_vel" }] }, /a twist needs "base:"/],
])("a wrong driver block is refused: %j", (driver, message) => {
  expect(() => parseSettings(loadRobot(rosRobot("ws://127.0.0.1:9090", driver)))).toThrow(message);
});
