import { describe, expect, test } from "vitest";
import { createRobotState } from "../../src/core/driver.js";
import { Random } from "../../src/core/random.js";
import { Chance } from "../../src/robot/simulation/imperfections/chance.js";
import { CommandPath } from "../../src/robot/simulation/imperfections/command-path.js";
import { Pushes } from "../../src/robot/simulation/imperfections/pushes.js";
import { Sensors } from "../../src/robot/simulation/imperfections/sensors.js";
import { randomizeSchema } from "../../src/robot/simulation/randomization.js";
import { expectClose } from "../support/close.js";
import { openSimulation, shippedSource, twoLinkExperiment } from "./support.js";

const limits = { rate: 50, joints: [{ name: "joint", mode: "position", unit: "rad" }] };
const counting = (length) => Array.from({ length }, (_, at) => at + 1);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

describe("a command", () => {
  function deliver(ranges, commands) {
    const path = new CommandPath(limits, randomizeSchema.parse(ranges), new Float64Array(1), new Chance());
    path.draw(new Random(0));
    path.begin([0]);
    return commands.map((command) => path.pass([command])[0]);
  }

  test("delayed by a tick and a half arrives as the blend of two earlier ones", () => {
    expectClose(deliver({ delay: "30 ms" }, [2, 4, 8, 8, 8]), [0, 1, 3, 6, 8], 1e-12);
  });

  test("loses the backlash's whole width at each reversal", () => {
    expectClose(deliver({ backlash: 0.1 }, [0.04, 0.3, 0.25, 0.2, 0.1]), [0, 0.25, 0.25, 0.25, 0.15], 1e-12);
  });

  test("that is dropped leaves the one before in force", () => {
    const delivered = deliver({ droppedTicks: "20%" }, counting(4000));
    const dropped = delivered.flatMap((value, at) => (value === at + 1 ? [] : [at]));
    expect(dropped.length / 4000).toBeCloseTo(0.2, 1.4);
    expect(dropped.every((at) => delivered[at] === (delivered[at - 1] ?? 0))).toBe(true);
  });
});

describe("a reading", () => {
  function sense(ranges, positions) {
    const [truth, reported] = [0, 1].map(() => createRobotState(1, { heading: 1 }));
    const sensors = new Sensors(limits, randomizeSchema.parse(ranges), new Float64Array(1), new Chance(), reported);
    const moveTo = (position) => {
      truth.position[0] = truth.signals.get("heading").values[0] = position;
      truth.velocity[0] = 0;
      return truth;
    };
    sensors.draw(new Random(0));
    sensors.begin(moveTo(0), 0);
    const seen = { position: [], velocity: [], heading: [], stamp: [] };
    positions.forEach((position, tick) => {
      sensors.sense(moveTo(position), tick + 1);
      seen.position.push(reported.position[0]);
      seen.velocity.push(reported.velocity[0]);
      seen.heading.push(reported.signals.get("heading").values[0]);
      seen.stamp.push(reported.stampSeconds[0]);
    });
    return seen;
  }

  test("that is delayed blends a joint's values, and takes a signal's nearest", () => {
    const { position, heading } = sense({ observationDelay: "25 ms" }, [4, 8, 16, 16]);
    expectClose(position, [0, 3, 7, 14], 1e-12);
    expect(heading).toEqual([0, 4, 8, 16]);
  });

  test("falls on the encoder's nearest step", () => {
    const degrees = sense({ encoderSteps: 360 }, [0.008, 0.009, -1]).position.map((angle) => (angle * 180) / Math.PI);
    expectClose(degrees, [0, 1, -57], 1e-12);
  });

  test("has noise of the stated deviation, which its speed shares", () => {
    const { position, velocity } = sense({ encoderNoise: 0.01 }, Array(4000).fill(0));
    const deviation = (values) => Math.sqrt(mean(values.map((value) => value ** 2)));
    expectClose([deviation(position), deviation(velocity)], [0.01, 0.5], 0.05, "", 0);
    expect(Math.abs(mean(position))).toBeLessThan(0.0005);
  });

  test("that is dropped keeps its old value and its old stamp", () => {
    const { position, stamp } = sense({ droppedTicks: 0.2 }, counting(4000));
    expect(stamp).toEqual(position);
    expect(mean(stamp.map((seconds, at) => Number(seconds !== at + 1)))).toBeCloseTo(0.2, 1.4);
  });
});

test("pushes come about as often as asked, last as long, and keep within their size", () => {
  const settings = randomizeSchema.parse({ pushes: { every: "2 s", seconds: "60 ms", joints: "10%", base: "3 N" } });
  const pushes = new Pushes(limits, settings.pushes, new Chance());
  const ticks = Array.from({ length: 50_000 }, () => [...pushes.next()]).filter(([joint]) => joint !== 0);
  const count = new Set(ticks.map(([joint]) => joint)).size;
  expectClose([count, ticks.length / count], [500, 3], 0.12);
  const greatest = [0, 1, 2].map((at) => Math.max(...ticks.map((push) => Math.abs(push[at]))));
  expectClose(greatest, [0.1, 3, 3], 0.02, "", 0);
});

describe("in the simulator", () => {
  /** The shipped pendulum, which has a rod of 20 g with its middle at 15 cm and a weight of 100 g at 30 cm. */
  const gravityTorque = 9.81 * (0.02 * 0.15 + 0.1 * 0.3);
  const spinnerXml = `<mujoco><option gravity="0 0 0" timestep="0.001"/><worldbody><body name="upper">
    <joint name="shoulder" axis="0 0 1" damping="0.02" frictionloss="0.02"/><site name="rim" pos="0.5 0 0"/>
    <inertial pos="0 0 0" mass="1" diaginertia="0.1 0.1 0.1"/></body></worldbody></mujoco>`;
  const spinnerYaml = `{name: spinner, model: arm.xml, rate: 50, driver: {type: mujoco}, joints: [
    {name: shoulder, mode: effort, position: continuous, velocity: 50, acceleration: 1, effort: 0.2, effortRate: 1000}]}`;
  const spin = { name: "spin", seconds: 9, action: { type: "absolute" }, observe: ["velocity"] };
  const spinner = (randomize) =>
    twoLinkExperiment(spin, { randomize, files: { "arm.xml": spinnerXml, "arm.yaml": spinnerYaml } }).source;

  test("mass, payload, friction, damping and gains each act on a flywheel as its closed form says", async () => {
    const { environment, hold } = await openSimulation(
      spinner({ mass: 1.5, payload: { mass: "200 g", at: "rim" }, friction: { shoulder: 2 }, damping: 4, gains: 0.7 }),
    );
    await environment.reset([1]);
    const seen = await hold([1], 100);
    const [inertia, torque, damping] = [0.15 + 0.2 * 0.5 ** 2, 0.7 * 0.2 - 0.04, 0.08];
    const speedAt = (seconds) => (torque / damping) * (1 - Math.exp((-damping * seconds) / inertia));
    expectClose(
      [24, 99].map((tick) => seen[tick]["velocity.shoulder"]),
      [0.5, 2].map(speedAt),
      0.01,
      "",
      0,
    );
  });

  test("each copy and episode draws its own, and a seed draws the same in any copy", async () => {
    const { environment } = await openSimulation(spinner({ mass: [0.5, 2] }), 3);
    const inertias = async (seeds) => {
      await environment.reset(seeds);
      const { observations } = await environment.step(Float32Array.of(1, 1, 1));
      return Array.from(observations, (speed) => (0.18 * 0.02) / speed);
    };
    const [first, second] = [await inertias([1, 2, 3]), await inertias([3, 4, 5])];
    expect(new Set([...first, ...second]).size).toBe(5);
    expect(second[0]).toBe(first[2]);
    for (const inertia of [...first, ...second]) expect(inertia).toSatisfy((it) => it > 0.049 && it < 0.202);
  });

  test("a push moves a pendulum that hangs at rest, by no more than its torque could", async () => {
    const task = "task={name: hang, seconds: 9, start: {hinge: 0}, observe: [position]}";
    const pushes = "randomize={pushes: {every: 40 ms, seconds: 40 ms, joints: 20%}}";
    const { environment, hold } = await openSimulation(shippedSource("pendulum-swing-up", [task, pushes]));
    await environment.reset([1]);
    const widest = Math.max(...(await hold([0], 12)).map((seen) => Math.abs(seen["position.hinge"])));
    expect(widest).toSatisfy((angle) => angle > 0.002 && angle < (2 * 0.2 * 0.2) / gravityTorque);
  });

  test("wheels on a floor with no friction do not move their base", async () => {
    const task = "task={name: skid, seconds: 9, observe: [velocity, {of: signal, name: odometry, size: 3}]}";
    const { environment, hold } = await openSimulation(
      shippedSource("rover-go-to-goal", [task, "randomize={contactFriction: 0.001}"]),
    );
    await environment.reset([1]);
    const last = (await hold([1, 1], 20)).at(-1);
    expect(last["velocity.left_wheel"]).toBeGreaterThan(10);
    expect(Math.abs(last["signal.odometry.0"])).toBeLessThan(0.01);
  });
});

test.for([
  [{ gains: { elbw: 2 } }, /randomize\.gains\.elbw: no such joint\. Did you mean "elbow"/],
  [{ gains: [2, 1] }, /randomize\.gains: expected \[low, high\], the low end first/],
  [{ gains: 0 }, /randomize\.gains: expected more than 0, found 0/],
  [{ delay: 60 }, /randomize\.delay: expected at most 1, found 60/],
  [{ backlash: { elbow: [0, "1 m"] } }, /randomize\.backlash\.elbow.*: expected a number in rad/],
  [{ payload: { mass: "100 g", at: "hnd" } }, /randomize\.payload\.at: .*Did you mean "hand"/],
  [{ pushes: { every: 1, base: "2 N" } }, /randomize\.pushes\.base: this robot's base is fixed/],
  [{ pushes: { every: 1 } }, /randomize\.pushes: expected how hard to push/],
  [{ noise: 1 }, /randomize\.noise: unknown key/],
])("%j is refused", ([randomize, message]) => {
  expect(() => twoLinkExperiment({ name: "t", seconds: 1, observe: ["position"] }, { randomize })).toThrow(message);
});
