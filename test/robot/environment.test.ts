import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, test } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { parseRobotSource } from "../../src/robot/source.js";
import { openRobotEnvironment } from "../../src/workflows/robot-environment.js";
import { expectClose } from "../support/close.js";
import { environmentContract } from "../support/environment-contract.js";
import { openSimulation as open, shippedSource, twoLinkExperiment, twoLinkXml, twoLinkYaml } from "./support.js";

environmentContract("The randomised SO-101", (copies) =>
  openRobotEnvironment(shippedSource("so101-reach"), { copies }),
);

const task = {
  name: "test",
  seconds: 4,
  tip: "hand",
  start: { shoulder: 0, elbow: 0 },
  observe: ["position", "command", "commandRate"],
};

describe("a simulated robot", () => {
  test("moves at about the share of its speed limit that the action asks for, and only as far as the gate lets it", async () => {
    const { environment, hold } = await open(twoLinkExperiment(task).source);
    await environment.reset([1]);
    const seen = await hold([-1, 0.25], 200);
    expect(seen[0]["command.shoulder"]).toBeCloseTo(-0.5 * 10 * 0.02 ** 2, 6);
    expectClose([seen[40]["commandRate.shoulder"], seen[40]["commandRate.elbow"]], [-1, 0.5], 0.05);
    expectClose([seen[199]["position.shoulder"], seen[199]["position.elbow"]], [-1.8, 1.5], 0.005);
    expect(seen.slice(-2).map(({ outcome }) => outcome)).toEqual([Outcome.running, Outcome.truncated]);

    await environment.reset([1]);
    const lowered = (await hold([1, 0], 150)).at(-1);
    // The hand's capsule is 1 cm thick, so the arm would meet the table at 1.37 rad.
    expect(lowered["command.shoulder"]).toSatisfy((angle) => angle > 1.2 && angle < Math.asin(0.49 / 0.5));

    await environment.reset([1]);
    expect(await hold([NaN, 0], 1)).toMatchObject([{ outcome: Outcome.faulted, "command.shoulder": 0 }]);
  });

  test("is scored on where it truly is, and observed through its calibration error", async () => {
    const definition = {
      ...task,
      observe: ["tip", { of: "signal", name: "hand_position", size: 3 }],
      reward: [{ of: "position", joints: ["shoulder"], weight: 1 }],
      end: [{ of: "position", above: 0.5 }],
    };
    const { environment, hold } = await open(
      twoLinkExperiment(definition, { randomize: { calibration: "5 deg" } }).source,
    );
    await environment.reset([3]);
    const [still] = await hold([0, 0], 1);
    expect(still["tip.z"]).toBeCloseTo(0.5, 6);
    expect(Math.abs(still["signal.hand_position.2"] - 0.5)).toBeGreaterThan(0.002);
    expect(still.reward).toSatisfy((radians) => radians > 0.002 && radians < 0.0873);
    let outcome = Outcome.running;
    while (outcome === Outcome.running) [{ outcome }] = await hold([-1, 0], 1);
    expect(outcome).toBe(Outcome.terminated);
  });

  test("a base's odometry follows from its wheels' size and spacing", async () => {
    const observe = "[command, {of: signal, name: odometry, size: 3}, {of: signal, name: odometry_velocity, size: 2}]";
    const definition = `task={name: drive, seconds: 9, action: {type: absolute}, observe: ${observe}}`;
    const { environment, hold } = await open(shippedSource("rover-go-to-goal", [definition, "randomize={}"]));
    await environment.reset([1]);
    const [before, after] = (await hold([0.25, 0.5], 30)).slice(-2);
    // Wheels of 4 cm at 3 and 6 rad/s, 20 cm apart.
    expectClose([after["signal.odometry_velocity.0"], after["signal.odometry_velocity.1"]], [0.18, 0.6], 0.05, "", 0);
    const moved = [0, 1, 2].map((at) => 20 * (after[`signal.odometry.${at}`] - before[`signal.odometry.${at}`]));
    const heading = after["signal.odometry.2"];
    expectClose(moved, [0.18 * Math.cos(heading), 0.18 * Math.sin(heading), 0.6], 0.03);
  });

  test("the pendulum's motor holds it where its torque meets gravity's, which is short of level", async () => {
    const angle = Math.asin(0.15 / (9.81 * (0.1 * 0.3 + 0.02 * 0.15)));
    const definition = `task={name: hold, seconds: 9, action: {type: absolute}, start: {hinge: ${angle}}, observe: [position, effort]}`;
    const { environment, hold } = await open(shippedSource("pendulum-swing-up", [definition, "randomize={}"]));
    await environment.reset([1]);
    for (const seen of (await hold([1], 30)).slice(2))
      expectClose([seen["position.hinge"], seen["effort.hinge"]], [angle, 0.15], 0.02);
  });

  test("a URDF is given actuators and simulated", async () => {
    const link = (name) =>
      `<link name="${name}"><inertial><origin xyz="0.1 0 0" rpy="0.3 0 0"/><mass value="0.2"/><inertia ixx="1e-4" iyy="1e-3" izz="1e-3"/></inertial></link>`;
    const joint = (name, parent, child) =>
      `<joint name="${name}" type="revolute"><parent link="${parent}"/><child link="${child}"/><origin xyz="0.2 0 0.1"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="5" velocity="3"/></joint>`;
    const urdf = `<robot name="r"><link name="world"/>${link("upper")}${link("hand")}${joint("shoulder", "world", "upper")}${joint("elbow", "upper", "hand")}</robot>`;
    const files = { "arm.yaml": twoLinkYaml.replace("arm.xml", "arm.urdf"), "arm.urdf": urdf };
    const { environment, hold } = await open(twoLinkExperiment(task, { files }).source);
    await environment.reset([1]);
    const last = (await hold([0, 1], 70)).at(-1);
    expectClose([last["position.shoulder"], last["position.elbow"]], [0, 1.5], 0.01);
  });

  test("a signal that the model lacks is refused", async () => {
    const { source } = twoLinkExperiment({ ...task, observe: [{ of: "signal", name: "hand_position" }] });
    await expect(open(source)).rejects.toThrow(
      /"hand_position" of size 1, and the model offers "hand_position" of size 3/,
    );
  });
});

describe("the stored source", () => {
  test("names no folder, port or servo id", () => {
    const text = JSON.stringify(twoLinkExperiment(task).source);
    for (const secret of [tmpdir(), "secret-port", '"id"']) expect(text).not.toContain(secret);
  });

  test("of format 1 still opens, and goes on from its saved state", async () => {
    const { source, saved, next } = JSON.parse(readFileSync(new URL("saved-v1.json", import.meta.url), "utf8"));
    const { environment } = await open(source);
    await environment.restore(Buffer.from(JSON.stringify(saved)));
    expectClose((await environment.step(Float32Array.of(0.5, -0.5))).observations, next, 1e-5);
    expect(() => parseRobotSource({ ...source, version: 2 })).toThrow(/version: expected 1, found 2/);
  });

  test.for([
    [twoLinkXml.replace('"elbow"', '"elbow_joint"'), /arm\.yaml:7: joints\.elbow: .*Did you mean "elbow_joint"/],
    [twoLinkXml.replace('name="elbow"', 'name="elbow" type="slide"'), /arm\.yaml:7: .*write "unit: m"/],
    [
      twoLinkXml.replace('range="-2 2"', 'range="-1 2"'),
      /arm\.yaml:6: .*past the model's hard stops, which are at -1 and 2 rad/,
    ],
  ])("is refused if the robot file contradicts its model: %#", ([xml, message]) => {
    expect(() => twoLinkExperiment(task, { files: { "arm.xml": xml } })).toThrow(message);
  });
});
