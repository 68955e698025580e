import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Config } from "../../src/config/config.js";
import { InputError } from "../../src/core/errors.js";
import { parseDescription } from "../../src/robot/description/description.js";
import { loadRobot, openDriver } from "../../src/workflows/drivers.js";
import { scratchFolder } from "../support/cli.js";

const twoLink = `name: two-link
rate: 50                    # control ticks a second
driver: { type: feetech, port: /dev/ttyACM0, baud: 1000000 }
joints:
  - { name: shoulder, id: 1, position: [-1.5, 1.5], velocity: 1.0, acceleration: 8 }
  - { name: elbow,    id: 2, position: [-1.0, 1.2], velocity: 2.0, acceleration: 8 }
`;

const rover = `name: rover
rate: 20 Hz
model: parts/rover.xml
commandTimeout: { seconds: 500 ms, by: the motor board }
joints:
  - &wheel { name: left, mode: velocity, position: continuous, velocity: 60 rpm, acceleration: 20 }
  - { <<: *wheel, name: right }
  - { name: jaw, unit: m, position: [0, 40 mm], velocity: 5 cm/s, acceleration: 1, gripper: { closes: low } }
  - { name: mast, position: [-90 deg, 90 deg], velocity: 45 deg/s, acceleration: 180 deg/s^2, load: 80% }
base:
  drive: { kind: wheels, left: left, right: right, wheelRadius: 5 cm, wheelSeparation: 0.3 }
  linearVelocity: 0.3
  linearAcceleration: 1
  angularVelocity: 90 deg/s
  angularAcceleration: 3
stopSignals:
  - { signal: scan, below: 0.2 }
park: { mast: -90 deg }
onExit: park
`;

function load(text) {
  const file = join(scratchFolder(), "arm.yaml");
  writeFileSync(file, text);
  return loadRobot(file);
}

test("a plain robot file gives position joints in radians that hold on exit", () => {
  expect(load(twoLink).limits).toEqual({
    name: "two-link",
    rate: 50,
    onExit: "hold",
    joints: [
      { name: "shoulder", mode: "position", unit: "rad", position: [-1.5, 1.5], velocity: 1, acceleration: 8 },
      { name: "elbow", mode: "position", unit: "rad", position: [-1, 1.2], velocity: 2, acceleration: 8 },
    ],
  });
});

test("the same joints serve every driver", () => {
  const ros = twoLink.replace(/driver:.*/, "driver:\n  type: ros\n  url: ws://127.0.0.1:9090");
  expect(load(ros).limits).toEqual(load(twoLink).limits);
});

test("units become SI, and the result can be stored and read again", () => {
  const { limits, modelPath } = load(rover);
  const near = (value) => expect.closeTo(value, 12);
  expect(limits).toMatchObject({
    rate: 20,
    commandTimeout: { seconds: 0.5 },
    park: { mast: near(-Math.PI / 2) },
    base: { angularVelocity: near(Math.PI / 2), drive: { wheelRadius: 0.05 } },
    joints: [
      { velocity: near(2 * Math.PI) },
      { name: "right", position: "continuous" },
      { position: [0, 0.04], velocity: 0.05, gripper: { squeeze: 0.003, effortShare: 0.5 } },
      { velocity: near(Math.PI / 4), acceleration: near(Math.PI), load: 0.8 },
    ],
  });
  expect(modelPath).toMatch(/reins-test-\w+\/parts\/rover.xml$/);
  expect(parseDescription(Config.fromObject(JSON.parse(JSON.stringify(limits)), "stored"))).toEqual(limits);
});

test.each([
  [" position: [-1.0, 1.2],", "", "arm.yaml:6: joints.elbow.position: expected a list or continuous, found nothing."],
  [" velocity: 2.0,", "", "arm.yaml:6: joints.elbow.velocity: expected a number in rad/s"],
  ["2.0, acceleration: 8", "2.0", "arm.yaml:6: joints.elbow.acceleration: expected a number in rad/s^2"],
  ["velocity: 2.0", "velocity: 0", "arm.yaml:6: joints.elbow.velocity: expected more than 0, found 0."],
  ["velocity: 2.0", "velocity: .inf", "found Infinity"],
  ["velocity: 2.0", "velocity: 2 m/s", 'such as "20 deg/s", found "2 m/s".'],
  ["velocity: 2.0", "velocty: 2.0", 'arm.yaml:6: joints.elbow.velocty: unknown key. Did you mean "velocity"?'],
  [
    "[-1.0, 1.2]",
    "[-90, 90]",
    'arm.yaml:6: joints.elbow.position: -90 is over two turns, since the unit is rad. For degrees, write "-90 deg".',
  ],
  ["[-1.0, 1.2]", '["-90", "90"]', "-90 is over two turns"],
  ["[-1.0, 1.2]", "[-10, 90 deg]", '-10 is over half a turn, since the unit is rad. For degrees, write "-10 deg".'],
  ["[-1.0, 1.2], velocity: 2.0", "[-60°, 70°], velocity: 45", "the unit is rad/s and the range is in degrees."],
  [
    "velocity: 2.0",
    "velocity: 180",
    'arm.yaml:6: joints.elbow.velocity: it is 180, but the unit is rad/s and few joints pass 40. For degrees, write "180 deg/s".',
  ],
  ["[-1.0, 1.2], velocity: 2.0", 'continuous, velocity: "45"', "elbow.velocity: it is 45, but"],
  ["baud:", "buad:", 'arm.yaml:3: driver.buad: unknown key. Did you mean "baud"?'],
  [/feetech.*/, "mujoco, port: COM3 }", "arm.yaml:3: driver.port: unknown key."],
  [/feetech.*/, "board, wachdog: 1 }", 'driver.wachdog: unknown key. Did you mean "watchdog"?'],
  [/feetech.*/, "ros, commands: [{ kind: twist, topik: /a }] }", 'topik: unknown key. Did you mean "topic"?'],
  ["name: elbow,", "name: shoulder,", "arm.yaml:6: joints.shoulder: an earlier joint has this name."],
  ["id: 2", "mode: effort", "arm.yaml:6: joints.elbow.effort: expected a number in N*m, found nothing."],
  ["joints:", "joint:", 'arm.yaml:4: joint: unknown key. Did you mean "joints"?'],
  ["joints:", "home: { elbow: 0 }\njoint:", 'arm.yaml:5: joint: unknown key. Did you mean "joints"?'],
  ["rate: 50", "rate: 0.02", "arm.yaml:2: rate: expected at least 1, found 0.02."],
  ["joints:", "home: { elbow: 2 }\njoints:", "arm.yaml:4: home.elbow: expected at most 1.2, found 2."],
  ["joints:", "home: { elbo: 0 }\njoints:", 'Did you mean "elbow"?'],
  ["joints:", "park: { elbow: 0 }\njoints:", 'arm.yaml:4: park: "shoulder" has no position'],
  ["joints:", "onExit: park\njoints:", "arm.yaml:4: onExit: parking needs a pose."],
])("a robot file is refused where %j becomes %j", (written, mistaken, message) => {
  const loadMistake = () => load(twoLink.replace(written, mistaken));
  expect(loadMistake).toThrow(InputError);
  expect(loadMistake).toThrow(message);
});

test.each([
  ["velocity: 180 rad/s, position: [-1, 1]", 180],
  ["velocity: 30.1, position: [-1, 1]", 30.1],
  ["velocity: 180, position: continuous, mode: velocity", 180],
  ["velocity: 50, position: [0, 100], unit: m", 50],
])("a high speed is taken in { %s }", (keys, velocity) => {
  expect(load(twoLink.replace("position: [-1.0, 1.2], velocity: 2.0", keys)).limits.joints[1].velocity).toBe(velocity);
});

test("a base's turning speed in bare degrees is refused", () => {
  expect(() => load(rover.replace("90 deg/s", "90"))).toThrow(/:14: base.angularVelocity: .* write "90 deg\/s"/);
});

test.each(["{ type: feetech }", "{ type: ros }", "{ type: my-own, socket: 3 }"])(
  "a robot whose driver is %s can be read, and so trained, before it is wired up",
  (driver) => expect(load(twoLink.replace(/driver:.*/, `driver: ${driver}`)).limits).toEqual(load(twoLink).limits),
);

test("a base must name velocity joints", () => {
  expect(() => load(rover.replace("left: left", "left: mast"))).toThrow(/:11: base.drive.left: .*\(left, right\)/);
});

test.each([
  ["driver: { type: mujocco }", 'arm.yaml:3: driver.type: there is no driver "mujocco". Did you mean "mujoco"?'],
  ["", "arm.yaml:1: driver: expected a block of keys, found nothing."],
])("%j is refused before anything is opened", async (driver, message) => {
  await expect(openDriver(load(twoLink.replace(/driver:.*/, driver)))).rejects.toThrow(message);
});
