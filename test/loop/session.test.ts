import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { Session } from "../../src/robot/loop/session.js";
import { connect } from "../../src/workflows/connect.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { releaseRobot } from "../../src/workflows/release.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";

const parking = { ...twoLink, park: { shoulder: -1, elbow: 0.5 }, onExit: "park" };

async function start({ driver = new FakeDriver(), ...options } = {}) {
  const parts = { driver, clock: new FakeClock(), input: new PassThrough(), faultFolder: scratchFolder() };
  const lines = [];
  const report = (line) => lines.push(line);
  const teleop = await startTeleoperation({ robot: twoLink, arm: true, report, ...parts, ...options });
  const say = (line) => parts.input.write(`${typeof line === "string" ? line : JSON.stringify(line)}\n`);
  return { ...parts, ...teleop, lines, say };
}

/** The shoulder, whose limit is 8 rad/s², came to rest without ever slowing harder than that. */
function expectBraked(driver) {
  const speeds = driver.speeds(0);
  expect(Math.max(...speeds)).toBeCloseTo(1, 2);
  speeds.slice(1).forEach((speed, at) => expect(Math.abs(speed - speeds[at])).toBeLessThanOrEqual(8 / 50 + 1e-6));
  expect(speeds.at(-1)).toBe(0);
}

describe("ticks", () => {
  test("fall on absolute deadlines, however long each takes", async () => {
    const { driver, clock, finished } = await start({ durationSeconds: 2 });
    driver.onRead = (count) => void (clock.seconds += (count % 7) * 0.002);
    expect(await finished).toMatchObject({ ticks: 100, missedDeadlines: 0, fault: null, sent: true });
    driver.readTimes.forEach((seconds, tick) => expect(seconds).toBeCloseTo(1000 + tick / 50, 9));
  });

  test("that a stall swallowed are counted and dropped, never run in a burst", async () => {
    const { driver, clock, finished, setTargets } = await start({ durationSeconds: 2 });
    setTargets({ shoulder: 1.4 });
    driver.script({ 20: () => setImmediate(() => (clock.seconds += 0.15)) });
    const { ticks, missedDeadlines, latenessUs, fault } = await finished;
    expect({ ticks, missedDeadlines, fault }).toEqual({ ticks: 94, missedDeadlines: 6, fault: null });
    expect(latenessUs).toMatchObject({ p50: 0, max: 130_000 });
    expect(Math.max(...driver.speeds(0))).toBeLessThanOrEqual(1 + 1e-9);
  });

  test("that stall between reading and commanding do not take the robot for silent, and earn no bigger step", async () => {
    const { driver, clock, finished, setTargets } = await start({ durationSeconds: 2 });
    setTargets({ shoulder: 1.4 });
    driver.script({ 20: () => (clock.seconds += 0.51) });
    expect(await finished).toMatchObject({ missedDeadlines: 25, fault: null });
    expect(Math.max(...driver.speeds(0))).toBeLessThanOrEqual(1 + 1e-9);
  });

  test("never overlap calls to a slow driver", async () => {
    const driver = new FakeDriver();
    const inner = Object.assign(new FakeDriver(), driver);
    let busy = 0;
    let mostBusy = 0;
    for (const method of ["read", "write", "enable", "release", "close"]) {
      driver[method] = async (argument) => {
        mostBusy = Math.max(mostBusy, ++busy);
        for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
        await inner[method](argument);
        busy--;
      };
    }
    await (
      await start({ driver, robot: parking, durationSeconds: 0.2 })
    ).finished;
    expect(driver.calls).toEqual(["enable", "release", "close"]);
    expect(mostBusy).toBe(1);
  });
});

describe("arming", () => {
  test("without leave to move, a physical robot is read, sent nothing, and not taken for blocked", async () => {
    const { driver, finished, lines, setTargets } = await start({ arm: false, robot: parking, durationSeconds: 2 });
    setTargets({ shoulder: 1 });
    expect(await finished).toMatchObject({ ticks: 100, fault: null, sent: false });
    expect(driver.writes).toEqual([]);
    expect(driver.calls).toEqual(["close"]);
    expect(lines[0]).toContain("sending nothing");
  });

  test("the first command is the measured pose, and a joint left out stays there", async () => {
    const { driver, finished, say } = await start({ driver: new FakeDriver([0.3, -0.7]), durationSeconds: 2 });
    say({ shoulder: 9 });
    say({ shoulder: -0.2 });
    await finished;
    expect(driver.writes[0]).toEqual([0.3, -0.7]);
    expect(driver.writes.at(-1)).toEqual([-0.2, -0.7]);
  });

  test("a robot that is slow to report is waited for, and one that never does is not armed", async () => {
    for (const [firstReply, calls] of [
      [50, ["enable", "close"]],
      [500, ["close"]],
    ]) {
      const driver = Object.assign(new FakeDriver(), { silent: true });
      driver.script({ [firstReply]: () => (driver.silent = false) });
      const { fault } = await (await start({ driver, durationSeconds: 0.1 })).finished;
      expect(driver.calls).toEqual(calls);
      expect(fault?.rule).toBe(firstReply > 100 ? "stale state" : undefined);
    }
  });

  test("a stop that comes while waiting to arm keeps output off", async () => {
    const { driver, finished, stop } = await start();
    stop();
    expect((await finished).fault.rule).toBe("operator");
    expect(driver.calls).toEqual(["close"]);
  });

  test("a wheel is refused unless the driver or the robot file has a command timeout, and stops when its source is silent", async () => {
    const joints = [{ name: "wheel", mode: "velocity", position: "continuous", velocity: 5, acceleration: 50 }];
    const refused = new FakeDriver([0]);
    await expect(start({ robot: { ...twoLink, joints }, driver: refused })).rejects.toThrow("timeout");
    expect(refused.calls).toEqual(["close"]);

    const robot = { ...twoLink, joints, commandTimeout: { seconds: 0.5, by: "the motor board" } };
    const { driver, finished, setTargets } = await start({ robot, driver: new FakeDriver([0]), durationSeconds: 2 });
    setTargets({ wheel: 2 });
    await finished;
    expect([driver.writes[20], driver.writes[35]]).toEqual([[2], [0]]);
  });
});

describe("ending", () => {
  test("the end of input brakes and holds, with output on", async () => {
    const { driver, finished, input, say } = await start();
    say({ shoulder: 1.4 });
    driver.script({ 30: () => input.end() });
    expect((await finished).fault).toBeNull();
    expectBraked(driver);
    expect(driver.writes.at(-1)[0]).toBeLessThan(0.8);
    expect(driver.calls).toEqual(["enable", "close"]);
  });

  test("a normal exit parks slowly and only then releases", async () => {
    const { driver, finished, end } = await start({ robot: parking });
    let releasedAt;
    driver.release = async () => void (releasedAt = Array.from(driver.state.position));
    driver.script({ 10: end });
    expect((await finished).fault).toBeNull();
    expect(releasedAt).toEqual([-1, 0.5]);
    expect(Math.min(...driver.speeds(0))).toBeGreaterThanOrEqual(-0.25 - 1e-9);
  });

  test("an arm that is blocked on its way to park is not released", async () => {
    const { driver, finished } = await start({ robot: parking, durationSeconds: 0.1 });
    driver.script({ 60: () => (driver.blocked = true) });
    expect((await finished).fault.rule).toBe("following error");
    expect(driver.calls).toEqual(["enable", "close"]);
  });

  test("a fault never starts a park move", async () => {
    const { driver, finished, say } = await start({ robot: parking });
    say({ shoulder: 1.4 });
    driver.script({ 30: () => say({ elbow: null }) });
    expect((await finished).fault).toMatchObject({ rule: "invalid command", joint: "elbow" });
    expectBraked(driver);
    expect(Math.min(...driver.speeds(0))).toBe(0);
    expect(driver.calls).toEqual(["enable", "close"]);
  });

  test.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP"])(
    "%s brakes and holds, and starts no park move",
    async (signal) => {
      const others = process.listeners(signal);
      const { driver, finished, say } = await start({ robot: parking, stay: true });
      const ours = process.listeners(signal).find((listener) => !others.includes(listener));
      say({ shoulder: 1.4 });
      driver.script({ 30: () => ours(signal), 32: () => ours(signal) });
      expect(await finished).toMatchObject({ fault: { rule: "operator" }, faultRecord: null });
      expectBraked(driver);
      expect(Math.min(...driver.speeds(0))).toBe(0);
      expect(driver.calls).toEqual(["enable", "close"]);
      expect(process.listeners(signal)).toEqual(others);
    },
  );

  test("an error from the driver brakes the robot before it is thrown", async () => {
    const { driver, finished, say } = await start({ robot: parking });
    say({ shoulder: 1.4 });
    Object.assign(driver, { onRead: (count) => (count === 30 ? Promise.reject(new Error("a bug")) : undefined) });
    await expect(finished).rejects.toThrow("a bug");
    expectBraked(driver);
    expect(driver.calls).toEqual(["enable", "close"]);
  });
});

describe("the operator", () => {
  test("alone clears a stop, and targets from before re-arming are forgotten", async () => {
    const { driver, finished, say, input } = await start({ stay: true });
    let stoppedAt;
    say({ shoulder: 1.4 });
    driver.script({ 30: () => say("stop"), 60: () => say({ shoulder: -1 }), 100: () => say("arm") });
    await expect.poll(() => driver.calls, { interval: 1, timeout: 60_000 }).toEqual(["enable", "enable"]);
    const reads = driver.readTimes.length;
    driver.script({
      [reads + 50]: () => {
        stoppedAt = driver.writes.at(-1)[0];
        say({ elbow: 1 });
      },
      [reads + 150]: () => input.end(),
    });
    expect((await finished).fault).toBeNull();
    expect(stoppedAt).toBe(driver.writes[50][0]);
    expect(driver.writes.at(-1)).toEqual([stoppedAt, 1]);
  });

  test("who arms a robot that had refused does not set off the targets given meanwhile", async () => {
    const driver = Object.assign(new FakeDriver(), { silent: true });
    const { finished, say } = await start({ driver, stay: true, durationSeconds: 1 });
    driver.script({ 10: () => say({ shoulder: 1 }), 150: () => (driver.silent = false), 160: () => say("arm") });
    expect(await finished).toMatchObject({ ticks: 50, fault: null });
    expect(driver.writes.at(-1)).toEqual([0, 0]);
  });

  test("can park and release while stopped, but not while the robot runs", async () => {
    const { driver, finished, say, input, lines } = await start({ robot: parking, stay: true });
    driver.script({ 5: () => say("release"), 10: () => input.end("stop\npark\nrelease\n") });
    expect((await finished).fault.rule).toBe("operator");
    expect(lines[1]).toContain('"release" is ignored while the robot runs');
    expect(driver.writes.at(-1)).toEqual([-1, 0.5]);
    expect(driver.calls).toEqual(["enable", "release", "close"]);
  });

  test("whose park fails does not have the arm dropped by the release that followed it", async () => {
    const { driver, finished, input } = await start({ robot: parking, stay: true });
    driver.blocked = true;
    driver.script({ 10: () => input.end("stop\npark\nrelease\n") });
    await finished;
    expect(driver.calls).toEqual(["enable", "close"]);
  });

  test("can release with no motion, or park first if the robot may move", async () => {
    const release = async (options) => {
      const driver = new FakeDriver();
      const result = await releaseRobot({ robot: parking, driver, clock: new FakeClock(), ...options });
      return [result.released, driver.calls, driver.writes.at(-1)];
    };
    expect(await release({})).toEqual([true, ["release", "close"], undefined]);
    expect(await release({ park: true, arm: true })).toEqual([true, ["enable", "release", "close"], [-1, 0.5]]);
    await expect(release({ park: true })).rejects.toThrow("needs --arm");
    await expect(release({ park: true, arm: true, robot: twoLink })).rejects.toThrow("parking needs a pose");
  });
});

describe("input", () => {
  test.each([
    ['{"shoulder": NaN}', "shoulder"],
    ['{"shoulder": 1e999}', "shoulder"],
    ['{"shoulder": "0.1"}', "shoulder"],
    ['{"shoulder": null}\n{"shoulder": 0.1}', "shoulder"],
    ['\n{"elbw": 1, "shoulder": 1}', 'input line 2: there is no joint "elbw". Did you mean "elbow"?'],
    ["[0.1, 0.2]", "input line 1: expected a JSON object"],
    ['{"shoulder": 0.', "input line 1: expected a JSON object"],
    [" ".repeat(10) + "x".repeat(70_000), "input line 1: longer than 65536 characters"],
  ])("case %#: a bad line latches a stop that says why, and moves nothing", async (line, message) => {
    const { driver, finished, input } = await start();
    driver.script({ 5: () => input.end(line) });
    const { fault } = await finished;
    expect(fault.rule).toBe("invalid command");
    expect(fault.message).toContain(message);
    expect(driver.writes.flat().every((value) => value === 0)).toBe(true);
  });

  test("may have a byte-order mark, CRLF, blank lines and lines split anywhere", async () => {
    const { driver, finished, input } = await start({ durationSeconds: 2 });
    driver.script({
      2: () => input.write('\uFEFF{"elbow": 0.5}\r\n\r\n{"shou'),
      9: () => input.write('lder": 5e-1}\r\n'),
    });
    await finished;
    expect(driver.writes.at(-1)).toEqual([0.5, 0.5]);
  });
});

describe("a fault's record", () => {
  const readRecord = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);

  test("holds the last ten seconds of state, requested and applied commands", async () => {
    const { driver, finished, setTargets } = await start();
    driver.script({ 900: () => setTargets({ shoulder: 7 }), 920: () => (driver.silent = true) });
    const { fault, faultRecord, limitsEngaged } = await finished;
    const [header, ...ticks] = readRecord(faultRecord);
    expect(header).toMatchObject({ format: "reins-fault", version: 1, fault, robot: { name: "two-link" } });
    expect(ticks).toHaveLength(500);
    expect(ticks.at(-1).seconds - ticks[0].seconds).toBeCloseTo(9.98, 6);
    const asked = ticks.findIndex(({ requested }) => requested[0] === 7);
    for (const { seconds, applied } of ticks) expect(applied).toEqual(driver.writes[Math.round((seconds - 1000) * 50)]);
    expect(ticks[asked].engaged[0]).toContain("acceleration");
    expect(limitsEngaged.velocity).toBeGreaterThan(10);
  });

  test("keeps its format", async () => {
    const { driver, finished, setTargets } = await start({ robot: { ...twoLink, rate: 4, latencySeconds: 0 } });
    driver.script({ 2: () => setTargets({ elbow: NaN }) });
    const golden = readRecord(new URL("fault-v1.jsonl", import.meta.url));
    const [header, ...ticks] = readRecord((await finished).faultRecord);
    expect({ ...header, fault: Object.keys(header.fault) }).toEqual({
      ...golden[0],
      fault: Object.keys(golden[0].fault),
    });
    expect(ticks.slice(0, 2)).toEqual(golden.slice(1));
  });

  test("is not written for a normal exit, and failing to write it loses nothing else", async () => {
    const { finished, faultFolder } = await start({ durationSeconds: 0.1 });
    await finished;
    expect(readdirSync(faultFolder)).toEqual([]);

    writeFileSync(join(faultFolder, "file"), "");
    const second = await start({ faultFolder: join(faultFolder, "file") });
    second.setTargets({ elbow: NaN });
    expect(await second.finished).toMatchObject({ faultRecord: null, fault: { joint: "elbow" } });
    expect(second.lines.at(-1)).toContain("could not be saved");
  });
});

describe("a program around the session", () => {
  test("can have it wait with output off until it is told to arm", async () => {
    const { driver, finished, order, status, end } = await start({ waitForArm: true });
    const seen = [];
    const note = () => seen.push([status().phase, driver.calls.length]);
    driver.script({
      200: () => [note(), order("arm")],
      210: () => [note(), seen.push(order("arm")), order("stop")],
      220: () => [note(), end(), order("arm")],
    });
    await finished;
    note();
    const refusal = expect.stringContaining("ignored while the robot runs");
    expect(seen).toEqual([["disarmed", 0], ["running", 1], refusal, ["stopped", 1], ["ended", 2]]);
  });

  test("sees when each tick really began and who commanded it", async () => {
    const { driver, clock, finished, observe, stop } = await start();
    const seen = [];
    observe({ ticked: ({ seconds, commander }) => seen.push([seconds, commander]) });
    driver.script({ 3: () => setImmediate(() => (clock.seconds += 0.021)), 5: () => stop() });
    await finished;
    const expected = [
      [1000, "guard"],
      [1000.02, "human"],
      [1000.04, "human"],
      [1000.061, "human"],
      [1000.08, "guard"],
    ];
    expect(seen.slice(0, 5)).toEqual(expected.map(([seconds, who]) => [expect.closeTo(seconds, 6), who]));
  });

  test.each(["observer", "display"])("whose %s always throws ends the run, and does not hang it", async (culprit) => {
    const { driver, finished, observe } = await start();
    const fail = () => {
      throw new Error("a bug");
    };
    if (culprit === "observer") observe({ ticked: fail });
    else driver.show = fail;
    await expect(finished).rejects.toThrow("a bug");
    expect(driver.calls).toEqual(["close"]);
  });

  test("can swap the controller of a moving robot, with no jump", async () => {
    const driver = new FakeDriver();
    const robot = loadRobot(twoLink);
    const parts = await connect(robot, { robot: twoLink, driver, clock: new FakeClock(), arm: true });
    const controller = { want: () => [1.4, 0] };
    const session = new Session({ ...parts, robot: robot.limits, controller, durationSeconds: 4 });
    let begunAt;
    const other = { begin: ({ command }) => (begunAt = command.values[0]), want: () => [-1, 0] };
    driver.script({ 30: () => session.swap(other) });
    await session.finished;
    expectBraked(driver);
    expect([begunAt, driver.writes.at(-1)[0]]).toEqual([driver.writes[28][0], -1]);
  });

  test.each([{ arm: "false" }, { durationSeconds: NaN }])("is refused the option %j", async (options) => {
    await expect(start(options)).rejects.toThrow(Object.keys(options)[0]);
  });
});

describe("the way to the start pose", () => {
  async function goHome(measureGap, options = {}) {
    const driver = new FakeDriver();
    const robot = loadRobot(twoLink);
    const measureGaps = (position, gaps) => void (gaps[0] = measureGap(position));
    const obstacle = { pairs: ["arm and post"], reach: [1, 1], measureGaps };
    const parts = await connect(robot, { robot: twoLink, driver, clock: new FakeClock(), arm: true }, obstacle);
    const controller = { want: () => "done" };
    const home = [1, 1];
    const session = new Session({ ...parts, robot: robot.limits, controller, home, faultFolder: scratchFolder() });
    driver.script({ [options.endAt]: () => session.end() });
    return { ...(await session.finished), pose: driver.writes.at(-1) };
  }

  test("goes round an obstacle one joint at a time", async () => {
    const ledge = ([shoulder, elbow]) => Math.max(shoulder - 0.6, 0.5 - elbow, -0.1);
    expect(await goHome(ledge)).toMatchObject({ fault: null, pose: [1, 1] });
  });

  test("that is shut latches a stop", async () => {
    const { fault } = await goHome(([shoulder]) => 0.5 - shoulder);
    expect(fault.message).toContain("the way to the start pose is blocked");
  });

  test("is given up when the run is ended", async () => {
    const { fault, pose } = await goHome(() => 1, { endAt: 50 });
    expect([fault, pose[0]]).toEqual([null, expect.closeTo(0.25, 1)]);
  });
});
