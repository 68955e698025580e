import { describe, expect, onTestFinished, test } from "vitest";
import { watchCamera } from "../../adapters/ros/camera.js";
import { connectTo, eventually, MockBridge, rover, twoLinkBridge } from "./support.js";

const hasty = { startupSeconds: 0.05 };

/** A message on the stop topic is read after all that was sent before it. */
async function drain(bridge, robot) {
  bridge.publish("/reins/stop", { data: true });
  bridge.publish("/reins/stop", { data: false });
  await robot.expectFault(/a stop was asked for/);
  await robot.isReady();
}

describe.each([1, 2])("ROS %i", (version) => {
  test("joints are matched by name, however shuffled or split, and each has its own age", async () => {
    const bridge = await MockBridge.open(version);
    let turn = 0;
    const arm = () => bridge.joints(turn++ % 2 ? { extra: 9, elbow: 0.2 } : { elbow: 0.2, extra: 9 });
    bridge.streams["/joint_states"] = () => [arm(), bridge.joints({ shoulder: 0.1 })];
    const robot = await connectTo(bridge);
    expect([...robot.read().position]).toEqual([0.1, 0.2]);
    expect(robot.driver.spec.measures).toEqual(["position"]);

    bridge.streams["/joint_states"] = arm;
    await drain(bridge, robot);
    await eventually(() => expect(robot.read() && robot.isFresh(1)).toBe(true));
    expect(robot.isFresh(0)).toBe(false);
  });

  test("frozen stamps never arm, and count as old once running", async () => {
    const bridge = await twoLinkBridge(version);
    bridge.isFrozen = true;
    const robot = await connectTo(bridge, hasty);
    await robot.expectFault(/stamps on \/joint_states are frozen/);
    bridge.isFrozen = false;
    await robot.isReady();

    bridge.isFrozen = true;
    await drain(bridge, robot);
    bridge.publish("/joint_states", bridge.joints({ shoulder: 1, elbow: 1 }));
    await drain(bridge, robot);
    expect([...robot.read().position]).toEqual([0.1, 0.2]);
  });

  test("simulated time follows /clock, and a clock that goes back is a fault", async () => {
    const bridge = await twoLinkBridge(version);
    bridge.streams["/clock"] = () => ({ clock: bridge.time() });
    const robot = await connectTo(bridge, { clock: "/clock" });
    const { clock } = robot.driver;
    bridge.isFrozen = true;
    await drain(bridge, robot);
    const start = clock.now();
    const woken = new Promise((wake) => clock.wakeAt(start + 999, wake));
    bridge.seconds += 1000;
    await woken;
    expect(clock.now() - start).toBeCloseTo(1000, 5);

    bridge.seconds = 1;
    await robot.expectFault(/went back/);
    expect(clock.now() - start).toBeCloseTo(1000, 5);
  });
});

test("an effort of NaN is accepted, and a position of null is invalid, not zero", async () => {
  const bridge = await MockBridge.open();
  bridge.streams["/joint_states"] = () =>
    JSON.stringify(bridge.joints({ shoulder: 0.1, elbow: 0.2 }, { velocity: null, effort: "?" })).replace(
      '"?"',
      "[NaN,-Infinity]",
    );
  const robot = await connectTo(bridge);
  expect(robot.read().fault).toBeNull();

  bridge.streams["/joint_states"] = () => bridge.joints({ shoulder: null, elbow: 0.3 });
  await eventually(() => expect([...robot.read().position]).toEqual([0.1, 0.3]));
  await eventually(() => expect(robot.read() && robot.isFresh(1)).toBe(true));
  expect(robot.isFresh(0)).toBe(false);
});

test("messages of any other shape are ignored", async () => {
  const bridge = await twoLinkBridge();
  const robot = await connectTo(bridge);
  const misshapen = [{ position: [7] }, { position: ["7", "7"] }, { position: { 0: 7, 1: 7 } }, { name: 7 }];
  bridge.streams = {};
  for (const more of misshapen) {
    bridge.seconds++;
    bridge.publish("/joint_states", bridge.joints({ shoulder: 7, elbow: 7 }, more));
  }
  for (const text of ["null", "[]", "{", '"text"']) bridge.publish("/joint_states", text);
  await drain(bridge, robot);
  expect([...robot.read().position]).toEqual([0.1, 0.2]);
});

test("a missing joint blocks arming, and the nearest name is offered", async () => {
  const bridge = await MockBridge.open();
  bridge.streams["/joint_states"] = () => bridge.joints({ shoulder: 0, elbow_joint: 0 });
  await (await connectTo(bridge, hasty)).expectFault(/does not carry joint "elbow". Did you mean "elbow_joint"/);
});

test("odometry gives the pose and the wheels' speeds, and a jump in it is a fault", async () => {
  const bridge = await MockBridge.open();
  const motion = { x: 1, heading: 3, linear: 0.2, angular: 1 };
  bridge.streams["/odom"] = () => bridge.odometry(motion);
  const robot = await connectTo(bridge, { odometry: "/odom", commands: [{ kind: "twist", topic: "/cmd_vel" }] }, rover);
  const { velocity, signals, fault } = robot.read();
  expect(fault).toBeNull();
  expect([...velocity]).toEqual([expect.closeTo(2), expect.closeTo(6)]);
  expect([...signals.get("odometry").values]).toEqual([1, 0, expect.closeTo(3)]);

  motion.heading = 3.2 - 2 * Math.PI;
  await eventually(() => expect(robot.read().signals.get("odometry").values[2]).toBeLessThan(0));
  expect(robot.driver.state.fault).toBeNull();
  motion.x = 1.5;
  await robot.expectFault(/odometry on \/odom jumped by 0.50 m/);
});

test("an IMU, a scan, a pose and any field become named signals", async () => {
  const bridge = await twoLinkBridge();
  const force = { x: 1, y: 2, z: 3 };
  Object.assign(bridge.streams, {
    "/imu": () => bridge.stamped({ orientation: { x: 0, y: 0.6, z: 0, w: 0.8 }, angular_velocity: force }),
    "/scan": () => bridge.stamped({ range_min: 0.1, range_max: 8, ranges: [3, 2, 0.01, null, null, null] }),
    "/goal": () => bridge.stamped({ pose: { position: force, orientation: { x: 0, y: 0, z: 1, w: 0 } } }, "base"),
    "/wrench": () => ({ wrench: { force }, pads: [{ on: false }, { on: true }] }),
  });
  const wrench = { kind: "field", topic: "/wrench", type: "my_msgs/msg/Hand" };
  const signals = {
    tilt: { kind: "imu", topic: "/imu", part: "orientation" },
    spin: { kind: "imu", topic: "/imu", part: "angular_velocity" },
    near: { kind: "scan", topic: "/scan", sectors: 2 },
    goal: { kind: "pose", topic: "/goal", frame: "base", axes: ["x", "y", "heading"] },
    force: { ...wrench, path: "wrench.force", size: 3 },
    pad: { ...wrench, path: "pads[1].on" },
  };
  const robot = await connectTo(bridge, { signals });
  const shown = () => Object.fromEntries([...robot.read().signals].map(([name, { values }]) => [name, [...values]]));
  const expected = {
    tilt: [0.8, 0, 0.6, 0],
    spin: [1, 2, 3],
    near: [2, 8],
    goal: [1, 2, Math.PI],
    force: [1, 2, 3],
    pad: [1],
  };
  await eventually(() => expect(shown()).toEqual(expected));

  bridge.streams["/goal"] = () => bridge.stamped({ pose: { position: { x: 9, y: 9, z: 9 } } }, "camera");
  await robot.expectFault(/in frame "camera", and the robot file expects "base"/);
  expect(shown().goal).toEqual(expected.goal);
});

test("something too close for a scanner to measure reads 0, and not as clear", async () => {
  const bridge = await twoLinkBridge();
  // By RFC 8949 and 8746: tag 85 marks little-endian float32 values.
  const text = (word) => [0x60 + word.length, ...Buffer.from(word)];
  const map = (block) => [
    0xa0 + Object.keys(block).length,
    ...Object.entries(block).flatMap(([key, it]) => [...text(key), ...it]),
  ];
  const ranges = [0xd8, 85, 0x58, 24, ...new Uint8Array(Float32Array.of(3, -Infinity, Infinity, NaN, 2, 5).buffer)];
  const msg = map({ range_min: [1], range_max: [8], ranges });
  bridge.streams["/scan"] = () => Buffer.from(map({ op: text("publish"), topic: text("/scan"), msg }));
  bridge.streams["/bare"] = () => '{"range_min": 1, "range_max": 8, "ranges": [-Infinity, Infinity]}';
  const signals = {
    beam: { kind: "field", topic: "/scan", type: "sensor_msgs/msg/LaserScan", path: "ranges[4]" },
    near: { kind: "scan", topic: "/scan", sectors: 3 },
    bare: { kind: "scan", topic: "/bare", sectors: 2 },
  };
  const robot = await connectTo(bridge, { signals });
  const shown = () => Object.fromEntries([...robot.read().signals].map(([name, { values }]) => [name, [...values]]));
  await eventually(() => expect(shown()).toEqual({ beam: [2], near: [0, 8, 2], bare: [0, 8] }));
  const compression = (name) =>
    bridge.received.find(({ op, topic }) => op === "subscribe" && topic === name).compression;
  expect(["/scan", "/joint_states"].map(compression)).toEqual(["cbor", "none"]);
});

test("an orientation that the IMU marks as unmeasured is not taken", async () => {
  const bridge = await twoLinkBridge();
  bridge.streams["/imu"] = () =>
    bridge.stamped({ orientation: { x: 0, y: 0, z: 0, w: 1 }, orientation_covariance: [-1] });
  const signals = { tilt: { kind: "imu", topic: "/imu", part: "orientation" } };
  await (await connectTo(bridge, { ...hasty, signals })).expectFault(/\/imu gives no valid values/);
});

test("camera frames keep their own stamps, and come again after a restart", async () => {
  const bridge = await MockBridge.open(1);
  const jpeg = Buffer.from([0xff, 0xd8, 0xff, 0xd9]);
  const image = (secs) => () => ({ header: { stamp: { secs, nsecs: 25e7 } }, data: jpeg.toString("base64") });
  bridge.streams["/camera/compressed"] = image(7);
  let frame;
  const camera = await watchCamera(bridge.url, "/camera/compressed", (newest) => (frame = newest));
  onTestFinished(() => camera.close());
  await eventually(() => expect(frame).toEqual({ data: jpeg, format: "jpeg", stampSeconds: 7.25 }));

  bridge.goDown();
  bridge.isDown = false;
  bridge.streams["/camera/compressed"] = image(8);
  await eventually(() => expect(frame.stampSeconds).toBe(8.25));
});
