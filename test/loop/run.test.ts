import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { createRobotState } from "../../src/core/driver.js";
import { Outcome } from "../../src/core/environment.js";
import { InputError } from "../../src/core/errors.js";
import { TaskSignals } from "../../src/robot/loop/task-signals.js";
import { openLiveRobot } from "../../src/workflows/live-robot.js";
import { startRun } from "../../src/workflows/run.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { pointingPolicy, tipAt } from "./two-link-task.js";

const [shoulder, elbow] = twoLink.joints;

async function start({ policy, driver = new FakeDriver(), ...options } = {}) {
  const parts = { driver, clock: new FakeClock(), input: new PassThrough(), faultFolder: scratchFolder() };
  const lines = [];
  const report = (line) => lines.push(line);
  const run = await startRun(policy ?? (await pointingPolicy()), {
    robot: twoLink,
    arm: true,
    report,
    ...parts,
    ...options,
  });
  return { ...parts, ...run, lines };
}

describe("before any motion", () => {
  const withElbow = (changes) => ({ joints: [shoulder, { ...elbow, ...changes }] });

  test.each([
    [{ rate: 30 }, "rate: the policy was trained with 50 Hz, and the robot has 30 Hz"],
    [{ joints: [elbow, shoulder] }, "trained with [shoulder, elbow], and the robot has [elbow, shoulder]"],
    [withElbow({ name: "wrist" }), "and the robot has [shoulder, wrist]"],
    [withElbow({ unit: "m" }), 'joint "elbow" unit: the policy was trained with rad, and the robot has m'],
    [withElbow({ mode: "velocity" }), 'joint "elbow" mode: the policy was trained with position'],
    [withElbow({ velocity: 1 }), 'joint "elbow" velocity: the policy was trained with 2, and the robot has 1'],
    [withElbow({ jerk: 100 }), 'joint "elbow" jerk: the policy was trained with none, and the robot has 100'],
    [withElbow({ position: [-1.2, 1] }), "trained with [-1, 1.2], and the robot has [-1.2, 1]"],
  ])("case %#: a robot that differs from training is refused, with the difference shown", async (changes, message) => {
    const driver = new FakeDriver();
    const starting = start({ driver, robot: { ...twoLink, ...changes } });
    await expect(starting).rejects.toThrow(InputError);
    await expect(starting).rejects.toThrow(message);
    expect([driver.readTimes, driver.writes]).toEqual([[], []]);
  });

  test("the same limits in other units are accepted, and tighter ones only on request", async () => {
    const run = async (changes, allowTighterLimits) =>
      (await start({ robot: { ...twoLink, ...withElbow(changes) }, allowTighterLimits, durationSeconds: 0.1 }))
        .finished;
    expect((await run({ velocity: "114.59 deg/s", temperature: 50 })).fault).toBeNull();
    expect((await run({ velocity: 1, position: [-0.5, 1] }, true)).fault).toBeNull();
    await expect(run({ velocity: 3 }, true)).rejects.toThrow("the robot has 3");
  });

  test("a driver that cannot measure an observation is refused and closed", async () => {
    const driver = new FakeDriver();
    driver.spec.measures = ["position"];
    const policy = await pointingPolicy({ observe: ["position", "goal", "velocity"] });
    await expect(start({ driver, policy })).rejects.toThrow(
      "velocity: the task reads it, and fake does not measure it",
    );
    expect(driver.calls).toEqual(["close"]);
  });

  test("a policy for another observation, or for no robot, is refused", async () => {
    const { spec, act } = await pointingPolicy();
    const observation = { ...spec.observation, units: spec.observation.units.with(0, "deg") };
    await expect(start({ policy: { act, spec: { ...spec, observation } } })).rejects.toThrow(
      /observation 0: .* in deg, .* in rad/,
    );
    await expect(start({ policy: { act, spec: { ...spec, source: { kind: "gymnasium" } } } })).rejects.toThrow(
      "reins eval",
    );
  });

  test("servos that are not calibrated to the policy's model are refused", async () => {
    const driver = new FakeDriver();
    driver.spec.uncalibrated = true;
    await expect(start({ driver })).rejects.toThrow("reins calibrate");
  });

  test("a goal of the wrong size is refused", async () => {
    await expect(start({ signals: { goal: [1, 2] } })).rejects.toThrow("expected 3 finite numbers, found [1, 2].");
  });
});

describe("goals", () => {
  test("a physical robot moves slowly to the task's start, and then holds until it is given a goal", async () => {
    const policy = await pointingPolicy({ start: { shoulder: 0.5 } });
    const robot = { ...twoLink, home: { shoulder: 1, elbow: 0 } };
    const { driver, finished, lines } = await start({
      policy,
      robot,
      driver: new FakeDriver([-1.55, 0.2]),
      durationSeconds: 3,
    });
    expect(await finished).not.toHaveProperty("successRate");
    expect(driver.writes[0]).toEqual([-1.55, 0.2]);
    expect(driver.writes.slice(-150)).toEqual(Array(150).fill([0.5, 0]));
    expect(Math.max(...driver.speeds(0))).toBeLessThanOrEqual(0.25 + 1e-9);
    expect(lines).toContain('Holding until signal "goal" arrives.');
  });

  test("come from an option, the input or a call, and an older one never replaces a newer", async () => {
    const fixed = await start({ signals: { goal: tipAt([0.4, 0]) }, durationSeconds: 4 });
    await fixed.finished;
    expect(fixed.driver.writes.at(-1)[0]).toBeCloseTo(0.4, 2);

    const { driver, finished, input, setSignals } = await start({ durationSeconds: 10 });
    driver.script({
      5: () => input.end(`${JSON.stringify({ goal: tipAt([-0.6, 0]), stamp: Date.now() / 1000 })}\n`),
      250: () => setSignals({ goal: tipAt([0.8, 0]) }),
      251: () => setSignals({ goal: tipAt([0, 0]) }, Date.now() / 1000 - 5),
    });
    await finished;
    expect([driver.writes[240][0], driver.writes.at(-1)[0]]).toEqual([expect.closeTo(-0.6, 2), expect.closeTo(0.8, 2)]);
  });

  test("come from the driver where it has them", async () => {
    const driver = new FakeDriver([0, 0], { goal: 3 });
    driver.script({
      9: () => Object.assign(driver.state.signals.get("goal"), { values: tipAt([0.7, 0]), stampSeconds: 1000 }),
    });
    await (
      await start({ driver, durationSeconds: 5 })
    ).finished;
    expect(driver.writes.at(-1)[0]).toBeCloseTo(0.7, 2);
  });

  test("that are drawn on request depend on the seed alone, and success is scored", async () => {
    const run = async (seed, policy) => {
      const { driver, finished } = await start({ randomGoals: 3, seed, policy });
      return { ...(await finished), end: driver.writes.at(-1)[0] };
    };
    const first = await run(1);
    expect(first).toMatchObject({ goals: 3, successRate: 1, fault: null });
    expect((await run(1)).end).toBe(first.end);
    expect((await run(2)).end).not.toBeCloseTo(first.end, 2);
    expect((await run(1, { ...(await pointingPolicy()), act() {} })).successRate).toBe(0);
  });

  test("that are drawn never stand in for another outside signal, nor give way to one", async () => {
    const cube = { of: "signal", name: "cube", from: "outside" };
    const policy = await pointingPolicy({ observe: ["position", "goal", cube] });
    const { driver, finished, input, lines } = await start({ policy, randomGoals: 1, signalTimeoutSeconds: 100 });
    driver.script({ 100: () => input.write('{"cube": 1}\n') });
    expect(await finished).toMatchObject({ goals: 1, successRate: 1, fault: null });
    expect(lines).toContain('Holding until signal "cube" arrives.');
    expect(driver.writes[99]).toEqual([0, 0]);
  });

  test("are drawn unasked only in simulation", async () => {
    const options = { robot: { ...twoLink, driver: { type: "mujoco" } }, clock: new FakeClock(), durationSeconds: 9 };
    const { finished } = await startRun(await pointingPolicy(), options);
    expect(await finished).toMatchObject({ ticks: 450, goals: 2, successRate: 1, fault: null });
  });

  test("never expire, but any other signal does, counted from its own stamp", () => {
    const clock = new FakeClock();
    const needs = ["goal", "cube"].map((name) => ({ name, size: 1, from: "outside" }));
    const signals = new TaskSignals(needs, createRobotState(1), clock, 100);
    signals.set({ goal: 1 }, 0);
    expect([signals.firstMissing(false), signals.staleness(clock.now())]).toEqual(["cube", undefined]);
    signals.set({ cube: 2 }, Date.now() / 1000 - 60);
    expect(signals.staleness(clock.now() + 1)).toBeUndefined();
    expect(signals.staleness(clock.now() + 41)).toContain('signal "cube"');
    expect(() => signals.set({ cube: 2 }, Date.now())).toThrow("stamp: expected seconds since 1970");
    expect(() => signals.set({ cub: 2 })).toThrow('Did you mean "cube"?');
  });
});

describe("a policy is stopped", () => {
  const signals = { goal: tipAt([1, 0]) };

  test("when it keeps missing its deadlines, and its late actions are never sent", async () => {
    const clock = new FakeClock();
    const policy = await pointingPolicy();
    const act = (seen, chosen) => {
      clock.seconds += 0.03;
      policy.act(seen, chosen);
    };
    const { driver, finished } = await start({ policy: { ...policy, act }, clock, signals });
    const { fault, missedDeadlines } = await finished;
    expect(fault.rule).toBe("missed deadlines");
    expect(missedDeadlines).toBeGreaterThan(3);
    expect(driver.writes.at(-1)).toEqual([0, 0]);
  });

  test("when its action is not a number", async () => {
    const policy = { ...(await pointingPolicy()), act: (_seen, chosen) => chosen.fill(NaN) };
    expect((await (await start({ policy, signals })).finished).fault).toMatchObject({
      rule: "invalid command",
      joint: "shoulder",
    });
  });

  test("when an observation is not a number", async () => {
    const driver = new FakeDriver([0, 0], { goal: 3 });
    driver.state.signals.get("goal").stampSeconds = 1000;
    expect((await (await start({ driver })).finished).fault.message).toMatch(/observation "goal.*" is NaN/);
  });
});

describe("a live robot as an Environment", () => {
  async function open(options = {}) {
    const policy = await pointingPolicy();
    const parts = { driver: new FakeDriver(), clock: new FakeClock() };
    const environment = await openLiveRobot(policy.spec, {
      robot: twoLink,
      arm: true,
      randomGoals: true,
      ...parts,
      ...options,
    });
    return { ...parts, policy, environment };
  }
  const ticks = async (driver, count) => {
    for (const end = driver.readTimes.length + count; driver.readTimes.length < end;) await new Promise(setImmediate);
  };

  test("applies each action on the tick of its observation, and never resets by itself", async () => {
    const { environment, policy, driver } = await open();
    const action = new Float32Array(1);
    await expect(environment.step(action)).rejects.toThrow(/reset/);
    expect(driver.calls).toEqual([]);
    let step = { observations: await environment.reset([7]), outcomes: [Outcome.running] };
    await expect(environment.step(new Float32Array(2))).rejects.toThrow("Expected 1 action");

    const firstRead = driver.readTimes.length;
    while (step.outcomes[0] === Outcome.running) {
      policy.act(step.observations, action);
      step = await environment.step(action);
      expect(step.observations[0]).toBeCloseTo(driver.state.position[0], 2);
    }
    expect(driver.readTimes.length - firstRead).toBe(200);
    expect([step.outcomes[0], step.successes[0]]).toEqual([Outcome.truncated, 1]);
    await expect(environment.step(action)).rejects.toThrow(/reset/);

    await Promise.all([environment.close(), environment.close()]);
    expect(driver.calls).toEqual(["enable", "close"]);
    await expect(environment.reset([1])).rejects.toThrow("closed");
  });

  test("waits for a first action, faults when later ones cease, and stays stopped until re-armed", async () => {
    const { environment, driver } = await open();
    await environment.reset([1]);
    await ticks(driver, 50);
    expect((await environment.step(Float32Array.of(1))).outcomes[0]).toBe(Outcome.running);
    await ticks(driver, 50);
    expect((await environment.step(Float32Array.of(1))).outcomes[0]).toBe(Outcome.faulted);
    await expect(environment.reset([2])).rejects.toThrow(/late.*rearm/s);
    await environment.rearm();
    expect(await environment.reset([2])).toHaveLength(environment.spec.observation.names.length);
    await environment.close();
  });

  test("has a robot that can reset itself do so with output off, unless it is stopped or may not move", async () => {
    for (const [arm, calls] of [
      [true, ["release", "reset", "enable", "close"]],
      [false, ["close"]],
    ]) {
      const driver = new FakeDriver();
      driver.reset = async () => void driver.calls.push("reset");
      const { environment } = await open({ driver, arm });
      await environment.reset([1]);
      environment.stop();
      await expect(environment.reset([2])).rejects.toThrow("rearm");
      await environment.close();
      expect(driver.calls).toEqual(calls);
    }
  });

  test("makes up no goal for a physical robot", async () => {
    const { environment, driver } = await open({ randomGoals: undefined });
    const resetting = environment.reset([1]);
    await ticks(driver, 50);
    environment.setSignals({ goal: [0.5, 0.25, 0.5] });
    expect(Array.from(await resetting).slice(-3)).toEqual([0.5, 0.25, 0.5]);
    await environment.close();
  });
});
