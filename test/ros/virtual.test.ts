import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { RosDriver } from "../../adapters/ros/driver.js";
import { parseSettings } from "../../adapters/ros/settings.js";
import { Connection } from "../../adapters/ros/link/connection.js";
import { packagePath } from "../../src/core/package.js";
import { diagnose } from "../../src/workflows/doctor.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { initRosRobot } from "../../src/workflows/ros-init.js";
import { startSimulation } from "../../src/workflows/simulate.js";
import { scratchFolder } from "../support/cli.js";
import { driverContract } from "../support/driver-contract.js";
import { twoLink } from "../support/fake-robot.js";
import { expectValid } from "./definitions.js";
import { connectTo, eventually, rover, serveIdeal } from "./support.js";

const mixed = {
  namespace: "/follower",
  commands: [
    { kind: "trajectory", topic: "/follower/arm_controller/joint_trajectory", joints: ["shoulder"] },
    { kind: "gripper", topic: "/follower/gripper_controller/gripper_cmd", joints: ["elbow"], maxEffort: 2 },
  ],
};
const parallel = { ...mixed, commands: [mixed.commands[0], { ...mixed.commands[1], parallel: true }] };
const driving = { odometry: "/base/odom", commands: [{ kind: "twistStamped", topic: "/base/cmd_vel" }] };

function urdfOf(type, names) {
  const inertial = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>';
  const parts = names.map(
    (name) => `<link name="${name}_link">${inertial}</link><joint name="${name}" type="${type}"><parent link="base"/>
      <child link="${name}_link"/><limit lower="-1" upper="1" velocity="3" effort="2"/></joint>`,
  );
  return `<robot name="drawn"><link name="base"/>${parts.join("")}</robot>`;
}

for (const [name, settings] of [
  ["ROS 1 with a forward controller", { version: 1 }],
  ["ROS 2 with a trajectory and a parallel gripper, in simulated time", { ...parallel, clock: "/clock" }],
]) {
  driverContract(name, async () => {
    const file = loadRobot((await serveIdeal(settings)).file);
    return { driver: await RosDriver.open(parseSettings(file), {}), limits: file.limits };
  });
}

test("the simulated base drives by twist, resets by service, and stops at a jump in its odometry", async () => {
  const { config, modelPath } = loadRobot(packagePath("configs/robots/rover.yaml"));
  const settings = { ...driving, reset: "/reset" };
  const robot = { ...config.value, model: modelPath, driver: { type: "ros", ...settings } };
  const simulation = await startSimulation({ robot, port: 0 });
  onTestFinished(() => simulation.close());
  const { driver, read, expectFault, isReady } = await connectTo(simulation.driver, settings, robot);
  const x = () => read().signals.get("odometry").values[0];
  await driver.enable({ values: [0, 0] });
  await eventually(() => {
    driver.write({ values: [5, 5] });
    expect(x()).toBeGreaterThan(0.05);
    expect(driver.state.signals.get("odometry_velocity").values[0]).toBeCloseTo(5 * 0.04, 1);
  });
  await driver.release();
  await driver.reset();
  await eventually(() => expect(x()).toBeCloseTo(0, 2));
  await isReady();
  simulation.inject("jump");
  await expectFault(/jumped by 1.00 m/);
  expect(() => simulation.inject("jumb")).toThrow(/Did you mean "jump"/);
});

describe.each([1, 2])("ROS %i", (version) => {
  test("what the virtual robot publishes fits the definitions", async () => {
    const { url, bridge } = await serveIdeal({ ...driving, version, clock: "/clock" }, rover);
    await Connection.borrow(url, async (connection) => {
      for (const topic of ["/joint_states", "/base/odom", "/clock"]) {
        const { type } = bridge.topics.get(topic);
        expectValid(type, await new Promise((receive) => connection.subscribe({ topic, type, receive })), version);
      }
    });
  });

  test("init drafts a robot file that connects, from the graph and the description", async () => {
    const urdf = urdfOf("revolute", ["shoulder", "elbow", "passive"]);
    const { url } = await serveIdeal({ ...mixed, version }, twoLink, { urdf });
    const out = scratchFolder();
    const robot = loadRobot((await initRosRobot(url, { out })).robot);
    const commands = mixed.commands.map(({ kind, topic, joints }) => ({ kind, topic, joints }));
    expect(robot.driver.value).toEqual({ type: "ros", url, ...mixed, state: "/follower/joint_states", commands });
    expect(robot.limits.joints.map(({ name }) => name)).toEqual(["shoulder", "elbow"]);
    expect(readFileSync(join(out, "robot.urdf"), "utf8")).toBe(urdf);
    const driver = await RosDriver.open(parseSettings(robot), {});
    onTestFinished(() => driver.close());
    await eventually(() => expect((driver.read(0), driver.state.fault)).toBeNull());
    await expect(initRosRobot(url, { out })).rejects.toThrow(/already exists/);
  });

  test("init reads a base's geometry, limits and timeout from its controller", async () => {
    const { url } = await serveIdeal({ ...driving, version }, rover, { urdf: urdfOf("continuous", ["left", "right"]) });
    const { limits, driver } = loadRobot((await initRosRobot(url, { out: scratchFolder() })).robot);
    expect(limits).toMatchObject({ base: rover.base, commandTimeout: { seconds: 0.5 } });
    expect(driver.value).toMatchObject(driving);
  });
});

test("init tells a parallel gripper by its controller", async () => {
  const { url } = await serveIdeal(parallel, twoLink, { urdf: urdfOf("revolute", ["shoulder", "elbow"]) });
  const robot = loadRobot((await initRosRobot(url, { out: scratchFolder() })).robot);
  expect(robot.driver.value.commands[1]).toMatchObject({ kind: "gripper", parallel: true });
});

test("init says what it lacks, and leaves nothing behind", async () => {
  const out = join(scratchFolder(), "new");
  await expect(initRosRobot((await serveIdeal()).url, { out })).rejects.toThrow(/no robot_description/);
  await expect(initRosRobot("localhost:9090", { out })).rejects.toThrow(/--ros: expected the address of rosbridge/);
  expect(existsSync(out)).toBe(false);
});

describe("doctor", () => {
  // In simulated time, so that what is measured does not depend on this machine's load.
  const timed = { ...driving, clock: "/clock" };
  const claiming = { ...rover, commandTimeout: { seconds: 0.2, by: "diff_drive" }, deadlineSeconds: 10 };

  test("names an inactive controller", async () => {
    const { file, virtual } = await serveIdeal({ startupSeconds: 0.3 });
    virtual.prepareFault("deactivate")();
    expect((await diagnose({ robot: file })).problems).toEqual([expect.stringMatching(/is inactive/)]);
  });

  test("moves nothing without leave, and asks for a timeout where speeds are sent", async () => {
    const { file, state } = await serveIdeal(driving, { ...rover, commandTimeout: undefined });
    const { problems } = await diagnose({ robot: file });
    expect(problems).toEqual([expect.stringMatching(/\/base\/cmd_vel would keep its last velocity/)]);
    expect([...state.position]).toEqual([0, 0]);
  });

  test.each([
    [0.2, [], expect.closeTo(0.3, 0.5)],
    [0.9, [expect.stringMatching(/claims 0.2 s/)], expect.closeTo(1, 0.5)],
    [Infinity, [expect.stringMatching(/ran on without commands/)], null],
  ])(
    "measures a true timeout of %f s against the claim, and leaves the base still",
    async (seconds, expected, found) => {
      const { file, state } = await serveIdeal(
        timed,
        { ...claiming, latencySeconds: 0.3 },
        { commandTimeoutSeconds: seconds },
      );
      const { problems, details } = await diagnose({ robot: file, arm: true });
      expect(problems).toEqual(expected);
      expect(details.commandTimeoutSeconds).toEqual({ "/base/cmd_vel": found });
      await eventually(() => expect([...state.velocity].map(Math.abs)).toEqual([0, 0]));
      expect(state.position[0]).toBeLessThan(0);
      expect(state.position[1]).toBeCloseTo(-state.position[0]);
    },
  );
});
