import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { releaseRobot } from "../../src/workflows/release.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { scratchFolder, startReins } from "../support/cli.js";
import { twoLink } from "../support/fake-robot.js";
import { connectTo, eventually, forward, MockBridge, rosRobot, twoLinkBridge } from "./support.js";

const hasty = { startupSeconds: 0.05 };

/** Its joints are where they were last told to be. */
async function obedientBridge(version = 2) {
  const bridge = await MockBridge.open(version);
  bridge.streams["/joint_states"] = () => {
    const [shoulder, elbow] = bridge.published().at(-1)?.data ?? [0.1, 0.2];
    return bridge.joints({ elbow, shoulder });
  };
  return bridge;
}

function withRosapi(
  bridge,
  {
    topics = {},
    subscribers = ["/controller"],
    state = "active",
    joints = forward.joints,
    interface_name = "position",
    ...controller
  },
) {
  const all = {
    "/joint_states": "sensor_msgs/msg/JointState",
    [forward.topic]: "std_msgs/msg/Float64MultiArray",
    ...topics,
  };
  const listed = Object.entries(all).filter(([, type]) => type);
  bridge.services = {
    "/rosapi/topics": () => ({ topics: listed.map(([name]) => name), types: listed.map(([, type]) => type) }),
    "/rosapi/subscribers": () => ({ subscribers }),
    "/rosapi/get_param": ({ name }) => ({
      value: JSON.stringify({ joints, interface_name }[name.replace("/forward_position_controller:", "")]),
    }),
    "/controller_manager/list_controllers": () => ({
      controller: [{ name: "forward_position_controller", state, ...controller }],
    }),
  };
}

async function teleoperate(bridge, options = {}) {
  const reports = [];
  const joints = twoLink.joints.map((joint) => ({ ...joint, followingError: 3, overspeed: 1000 }));
  const robot = rosRobot(bridge.url, {}, { ...twoLink, joints, deadlineSeconds: 10 });
  const report = (line) => reports.push(line);
  const session = await startTeleoperation({ robot, arm: true, faultFolder: scratchFolder(), report, ...options });
  onTestFinished(() => (session.end(), session.finished));
  const says = (pattern) => eventually(() => expect(reports.join("\n")).toMatch(pattern));
  return { ...session, says };
}

describe("before arming", () => {
  test.each([
    [{ subscribers: [] }, /nothing listens to \/forward_position_controller\/commands/],
    [{ topics: { [forward.topic]: "std_msgs/msg/Float32MultiArray" } }, /has type std_msgs\/Float32MultiArray/],
    [{ state: "inactive" }, /is inactive, so it ignores commands/],
    [{ joints: ["elbow", "shoulder"] }, /takes \[elbow, shoulder\] in that order/],
    [
      { type: "velocity_controllers/JointGroupVelocityController" },
      /takes velocity, and the robot file sends position/,
    ],
    [{ type: "forward_command_controller/ForwardCommandController", interface_name: "effort" }, /takes effort/],
    [{ is_chained: true }, /is chained to another/],
  ])("a command that would be ignored or misread is named, and never sent: %j", async (graph, message) => {
    const bridge = await twoLinkBridge();
    withRosapi(bridge, graph);
    const { driver, expectFault } = await connectTo(bridge, hasty);
    await expectFault(message);
    await driver.enable({ values: [0, 0] });
    await driver.close();
    expect(bridge.published()).toEqual([]);
  });

  test.each([
    [undefined, /nothing arrives on \/joint_states. Check the topic's name, that its type .* QoS/],
    [{}, /nothing arrives on \/joint_states. Check that its publisher or controller is active.* QoS/],
    [{ "/joint_states": "std_msgs/msg/String" }, /\/joint_states has type std_msgs\/String/],
    [
      { "/joint_states": null, "/arm/joint_states": "sensor_msgs/msg/JointState" },
      /Did you mean "\/arm\/joint_states"/,
    ],
  ])("silence is explained: %j", async (topics, message) => {
    const bridge = await MockBridge.open();
    if (topics) withRosapi(bridge, { topics });
    await (await connectTo(bridge, hasty)).expectFault(message);
  });

  test("another computer's stream of commands refuses arming, until it ends", async () => {
    const bridge = await twoLinkBridge();
    bridge.services["/reset"] = () => ({});
    bridge.streams[forward.topic] = () => ({ data: [1, 1] });
    const { driver, read } = await connectTo(bridge, { reset: "/reset" });
    expect(read().fault).toBeNull();
    await eventually(async () => {
      await expect(driver.reset()).rejects.toThrow(/another program is commanding/);
    });
    await driver.enable({ values: [0, 0] });
    expect(read().fault.message).toContain(`another program is commanding ${forward.topic}`);
    expect(bridge.published()).toEqual([]);

    delete bridge.streams[forward.topic];
    await eventually(async () => {
      await driver.enable({ values: [0, 0] });
      expect(bridge.published()).toContainEqual({ data: [0, 0] });
    });
    expect(bridge.count("unsubscribe", forward.topic)).toBe(1);
  });

  test("a release that reaches no controller says so", async () => {
    const bridge = await MockBridge.open();
    await expect(releaseRobot({ robot: rosRobot(bridge.url, hasty) })).rejects.toThrow("The robot was not released");
  });

  test("listeners are checked where rosapi answers nothing else", async () => {
    const bridge = await twoLinkBridge();
    bridge.services["/rosapi/subscribers"] = () => ({ subscribers: [] });
    await (await connectTo(bridge, hasty)).expectFault(/nothing listens/);
  });

  test.each([false, true])(
    "without rosapi it warns and goes on; calls are never answered: %s",
    async (ignoresCalls) => {
      const bridge = Object.assign(await twoLinkBridge(), { ignoresCalls });
      const { read, reports } = await connectTo(bridge, { rosapiSeconds: 0.1 });
      expect(read().fault).toBeNull();
      expect(reports).toEqual([expect.stringMatching(/rosapi does not answer/)]);
    },
  );

  test("a silent topic is subscribed to again, in case its publisher came later with another QoS", async () => {
    const bridge = await MockBridge.open();
    await connectTo(bridge, hasty);
    await eventually(() => expect(bridge.count("subscribe", "/joint_states")).toBeGreaterThan(1));
  });

  test("a bridge that refuses is named, without its password", async () => {
    const bridge = await MockBridge.open();
    bridge.goDown();
    const opening = connectTo({ url: bridge.url.replace("//", "//user:secret@") });
    await expect(opening).rejects.toThrow(`Cannot reach rosbridge at ${bridge.url}:`);
  });
});

test.each([1, 2])(
  "ROS %i: after a restart it subscribes again, replays nothing, and stays disarmed",
  async (version) => {
    const bridge = await obedientBridge(version);
    const session = await teleoperate(bridge, { stay: true });
    session.setTargets({ shoulder: 1.4 });
    await eventually(() => expect(bridge.published().at(-1).data[0]).toBeGreaterThan(0.15));
    bridge.goDown();
    await session.says(/Stopped: .*the link to rosbridge at .* was lost/);
    const sent = bridge.published();
    bridge.isDown = false;
    await eventually(() => expect(bridge.published("/diagnostics").at(-1).status[0].message).toMatch(/was lost/));
    expect(bridge.count("subscribe", "/joint_states")).toBe(2);
    expect(bridge.count("advertise", forward.topic)).toBe(2);
    expect(bridge.published()).toEqual(sent);

    session.order("arm");
    await eventually(() => expect(bridge.published()[sent.length]).toEqual(sent.at(-1)));
  },
);

test("a silent link is cut, and what was written meanwhile never arrives", async () => {
  const bridge = await twoLinkBridge();
  const robot = await connectTo(bridge, {}, { ...twoLink, staleSeconds: 0.2 });
  bridge.isSilent = true;
  await robot.driver.enable({ values: [1, 1] });
  await robot.expectFault(/was lost: there was no answer/);
  robot.driver.write({ values: [1, 1] });
  await eventually(() => expect(bridge.server.clients.size).toBe(0));
  bridge.isSilent = false;
  await robot.isReady();
  robot.driver.write({ values: [1, 1] });
  await robot.driver.close();
  expect(bridge.published()).toEqual([]);
});

test("a wheel that reports only its speed is driven, but only where the robot file names a timeout", async () => {
  const bridge = await MockBridge.open();
  bridge.streams["/joint_states"] = () =>
    bridge.stamped({ name: ["wheel"], position: [], velocity: bridge.published().at(-1)?.data ?? [0] });
  const joints = [{ name: "wheel", mode: "velocity", position: "continuous", velocity: 5, acceleration: 20 }];
  const robot = rosRobot(bridge.url, { commands: [{ ...forward, joints: ["wheel"] }] }, { ...twoLink, joints });
  await expect(teleoperate(bridge, { robot })).rejects.toThrow(/velocity mode needs a command timeout/);
  expect(bridge.published()).toEqual([]);

  const session = await teleoperate(bridge, { robot: { ...robot, commandTimeout: { seconds: 0.5, by: "firmware" } } });
  await eventually(() => {
    session.setTargets({ wheel: 0.5 });
    expect(bridge.published().at(-1).data).toEqual([0.5]);
  });
  session.end();
  expect((await session.finished).fault).toBeNull();
  expect(bridge.published().at(-1).data).toEqual([0]);
});

test("the stop topic latches the gate, even if false follows at once", async () => {
  const bridge = await obedientBridge();
  const session = await teleoperate(bridge);
  await session.says(/Armed/);
  for (const data of [true, false]) bridge.publish("/reins/stop", { data });
  expect((await session.finished).fault.message).toMatch(/a stop was asked for on \/reins\/stop/);
});

test.each([[["--arm"]], [[]]])(
  "the plain robot file drives through the command, only with --arm: %j",
  async (flags) => {
    const bridge = await obedientBridge();
    const path = join(scratchFolder(), "robot.yaml");
    const driver = { type: "ros", url: bridge.url, state: "/joint_states", commands: [forward] };
    const joints = twoLink.joints.map((joint) => ({ ...joint, followingError: 3, overspeed: 1000 }));
    writeFileSync(path, JSON.stringify({ ...twoLink, joints, staleSeconds: 10, driver }));
    const { child, output, finished } = startReins([
      "teleop",
      "--robot",
      path,
      "--source",
      "stdin",
      "--json",
      ...flags,
    ]);
    onTestFinished(() => void child.kill());
    child.stdin.write('{"elbow": 0.3}\n');
    await eventually(() => expect(output.stderr).toMatch(flags.length > 0 ? /Armed/ : /Not armed/));
    await eventually(() => expect(bridge.published().at(-1)?.data).toEqual(flags.length > 0 ? [0.1, 0.3] : undefined));
    child.stdin.end();
    expect(await finished).toMatchObject({ status: 0, json: { fault: null } });
    expect(bridge.received.some(({ op }) => op === "publish")).toBe(flags.length > 0);
  },
);
