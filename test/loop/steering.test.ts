import { execFileSync } from "node:child_process";
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { Gamepad } from "../../adapters/teleop/gamepad.js";
import { packagePath } from "../../src/core/package.js";
import { findPoint, Kinematics } from "../../src/robot/model/kinematics.js";
import { readModel } from "../../src/robot/model/read.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";

async function start({ driver = new FakeDriver(), ...options }) {
  const parts = { driver, clock: new FakeClock(), input: new PassThrough(), faultFolder: scratchFolder() };
  const lines = [];
  const report = (line) => lines.push(line);
  return {
    ...parts,
    lines,
    ...(await startTeleoperation({ robot: twoLink, arm: true, report, ...parts, ...options })),
  };
}

/** Types each key on every tick from `first` to `last`, as a held key repeats. */
function hold({ driver, input }, ...presses) {
  driver.onRead = (count) => {
    for (const [key, first, last = first] of presses) if (count >= first && count <= last) input.write(key);
  };
}

describe("the keyboard", () => {
  test("moves a joint at a quarter of its speed while a key repeats, and holds once that stops", async () => {
    const run = await start({ source: "keyboard" });
    hold(run, ["q", 10, 60], ["S", 100], ["\x04", 150]);
    expect((await run.finished).fault).toBeNull();
    const { driver, lines } = run;
    expect(driver.speeds(0)[40]).toBeCloseTo(0.25, 3);
    expect(driver.speeds(0).slice(70)).toEqual(expect.not.arrayContaining([expect.toSatisfy((speed) => speed !== 0)]));
    expect(driver.writes.at(-1)[1]).toBeCloseTo(-0.06, 1);
    expect(lines).toContain("q/a: shoulder, w/s: elbow");
  });

  test("gains nothing from keys that a slow link delivers all at once", async () => {
    const run = await start({ source: "keyboard", durationSeconds: 2 });
    hold(run, ["q".repeat(200), 10]);
    await run.finished;
    expect(run.driver.writes.at(-1)[0]).toBeCloseTo(0.03, 1.5);
  });

  test("stops on Space, and keys typed while stopped move nothing after re-arming", async () => {
    const run = await start({ source: "keyboard", stay: true });
    hold(run, [" ", 10], ["q", 11, 30]);
    // Writing the fault's record takes real time, and so any number of ticks.
    await expect.poll(() => run.lines.at(-1), { interval: 1, timeout: 60_000 }).toContain('Say "arm"');
    const now = Math.max(30, run.driver.readTimes.length);
    hold(run, ["q", now + 1, now + 10], ["\x01", now + 30], [" ", now + 80], ["\x04", now + 100]);
    expect((await run.finished).fault.rule).toBe("operator");
    expect(run.driver.calls).toEqual(["enable", "enable", "close"]);
    expect(run.driver.writes.at(-1)).toEqual([0, 0]);
  });

  test("moves the SO-101's tip in straight lines, and turns its wrist about the tip", async () => {
    const robot = packagePath("configs/robots/so101.yaml");
    const { limits, modelPath } = loadRobot(robot);
    const model = readModel(modelPath);
    const tipAt = (pose) => {
      const [kinematics, site, point] = [new Kinematics(model, limits.joints), findPoint(model, "gripperframe"), []];
      kinematics.update(pose);
      kinematics.place(site.body, site.position, 0, point, 0);
      return point;
    };
    const run = await start({
      robot,
      source: "keyboard",
      tip: true,
      driver: new FakeDriver([0, -0.6, 0.6, 0.6, 0, 0.5]),
    });
    hold(run, ["e", 10, 30], ["w", 50, 70], ["f", 90, 100], ["\x04", 120]);
    await run.finished;
    const poses = [5, 45, 85, 115].map((tick) => run.driver.writes[tick]);
    const moves = [1, 2, 3].map((at) => tipAt(poses[at]).map((value, axis) => value - tipAt(poses[at - 1])[axis]));
    // 7.5 cm a second, for 21 ticks of 40 ms and what is left of the last press.
    const expected = [
      [0, 0, 0.069],
      [0, 0.069, 0],
      [0, 0, 0],
    ];
    expect(moves).toEqual(expected.map((move) => move.map((metres) => expect.closeTo(metres, 2))));
    expect(poses[3][3] - poses[2][3]).toBeLessThan(-0.1);
  });

  test("drives a base forward and turns it", async () => {
    const wheel = { mode: "velocity", position: "continuous", velocity: 50, acceleration: 500 };
    const drive = { kind: "wheels", left: "left", right: "right", wheelRadius: 0.1, wheelSeparation: 0.4 };
    const robot = {
      ...twoLink,
      joints: ["left", "right"].map((name) => ({ name, ...wheel })),
      commandTimeout: { seconds: 0.5, by: "the motor board" },
      base: { drive, linearVelocity: 1, linearAcceleration: 10, angularVelocity: 2, angularAcceleration: 20 },
    };
    const run = await start({ robot, source: "keyboard", durationSeconds: 3 });
    hold(run, ["q", 10, 40], ["w", 50, 80]);
    await run.finished;
    const expected = [
      [2.5, 2.5],
      [-1, 1],
      [0, 0],
    ].map((speeds) => speeds.map((speed) => expect.closeTo(speed, 6)));
    expect([35, 75, 110].map((tick) => run.driver.writes[tick])).toEqual(expected);
  });
});

describe("a gamepad", () => {
  function plugIn() {
    const path = join(scratchFolder(), "js0");
    execFileSync("mkfifo", [path]);
    const file = openSync(path, "r+");
    const clock = new FakeClock();
    const [pressed, lines] = [[], []];
    const gamepad = new Gamepad(path, clock, (line) => lines.push(line));
    gamepad.listen((button) => pressed.push(button));
    /** `struct js_event` of linux/joystick.h. */
    const send = (type, number, value) => {
      writeSync(file, Buffer.from([0, 0, 0, 0, value & 0xff, (value >> 8) & 0xff, type, number]));
      gamepad.poll();
    };
    const axes = () => {
      const values = new Float64Array(6);
      gamepad.read(values);
      return Array.from(values, (value) => value + 0);
    };
    return { gamepad, clock, pressed, lines, send, axes, unplug: () => closeSync(file) };
  }
  const still = [0, 0, 0, 0, 0, 0];

  test("moves only while its left bumper is held, and not when it is silent or unplugged", () => {
    const { gamepad, clock, lines, send, axes, unplug } = plugIn();
    for (let axis = 0; axis < 8; axis++) send(0x82, axis, axis === 2 || axis === 5 ? -32767 : 0);
    send(2, 1, -32767);
    send(2, 0, 2000);
    expect(axes()).toEqual(still);
    send(1, 4, 1);
    expect(axes()).toEqual([1, 0, 0, 0, 0, 0]);
    clock.seconds += 1.1;
    expect(axes()).toEqual(still);
    send(2, 5, 32767);
    expect(axes()).toEqual([1, 0, 0, 0, 0, 1]);
    unplug();
    gamepad.poll();
    expect([axes(), gamepad.isInUse(), lines]).toEqual([still, false, [expect.stringContaining("unplugged")]]);
    gamepad.close();
  });

  test("does nothing for the buttons and axes that it was found with", () => {
    const { gamepad, pressed, send, axes, unplug } = plugIn();
    send(0x81, 0, 1);
    send(0x82, 3, -32767);
    send(1, 4, 1);
    send(1, 1, 1);
    send(1, 1, 0);
    expect([axes(), pressed]).toEqual([still, ["stop"]]);
    gamepad.close();
    unplug();
  });
});

describe("a leader arm", () => {
  const leader = { ...twoLink, joints: twoLink.joints.toReversed() };

  test("is made limp, closed in on slowly, followed at full speed, and held for while it is silent", async () => {
    const leaderDriver = new FakeDriver([0, 0.5]);
    const { driver, finished, lines } = await start({ source: "leader", leader, leaderDriver, durationSeconds: 12 });
    const moveTo = (angle) => (leaderDriver.state.position[1] = angle);
    driver.script({
      150: () => moveTo(-0.3),
      250: () => (leaderDriver.silent = true),
      270: () => moveTo(0.5),
      350: () => (leaderDriver.silent = false),
    });
    expect((await finished).fault).toBeNull();
    const fastest = (first, last) => Math.max(...driver.speeds(0).slice(first, last).map(Math.abs));
    const speeds = [fastest(0, 145), fastest(150, 245), fastest(250, 345), fastest(350)];
    expect(speeds).toEqual([0.25, 1, 0, 0.25].map((speed) => expect.closeTo(speed, 1)));
    expect([driver.writes[145], driver.writes.at(-1)]).toEqual([
      [0.5, 0],
      [0.5, 0],
    ]);
    expect([leaderDriver.calls, leaderDriver.writes]).toEqual([["release", "close"], []]);
    expect(lines).toContain("The leader is silent, so the robot holds.");
  });

  test("that stops answering never holds up a tick", async () => {
    const leaderDriver = new FakeDriver();
    let answer;
    Object.assign(leaderDriver, {
      onRead: (count) => (count === 5 ? new Promise((resolve) => (answer = resolve)) : undefined),
    });
    const { driver, finished } = await start({ source: "leader", leader, leaderDriver, durationSeconds: 1 });
    driver.script({ 45: () => answer() });
    expect(await finished).toMatchObject({ ticks: 50, fault: null });
  });

  test("is sent nothing without leave to move", async () => {
    const leaderDriver = new FakeDriver();
    await (
      await start({ source: "leader", leader, leaderDriver, arm: false, durationSeconds: 0.1 })
    ).finished;
    expect(leaderDriver.calls).toEqual(["close"]);
  });
});

test.each([
  [{ source: "leader" }, "--leader FILE"],
  [{ source: "leader", leader: { ...twoLink, joints: [{ ...twoLink.joints[0], name: "pan" }] } }, "joint pan (rad)"],
  [{ source: "gamepad", gamepad: "no-such-pad" }, "Cannot open the gamepad"],
  [{ source: "keyboard", tip: true }, '--tip needs a "model:"'],
  [{ source: "keybord" }, 'Did you mean "keyboard"?'],
])("case %#: a source that cannot work is refused before arming", async (options, message) => {
  const driver = new FakeDriver();
  await expect(start({ driver, ...options })).rejects.toMatchObject({
    exitStatus: 2,
    message: expect.stringContaining(message),
  });
  expect(driver.calls).toEqual(["close"]);
});
