import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { BoardConnection, Kind, requestType } from "../../adapters/serial/board/connection.js";
import { openBoard } from "../../adapters/serial/board/driver.js";
import { encodeFrame } from "../../adapters/serial/board/frames.js";
import { serveOnTerminal } from "../../adapters/serial/virtual/terminal.js";
import { Random } from "../../src/core/random.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { scratchFolder, startReins } from "../support/cli.js";
import { driverContract } from "../support/driver-contract.js";
import { buildFirmware, buildSimulator, Uno } from "../support/uno.js";

const servo = { position: [-0.7, 0.7], velocity: 1, acceleration: 8 };
const motor = { mode: "velocity", position: "continuous", velocity: 8, acceleration: 20 };
const robot = {
  name: "rover",
  rate: 50,
  driver: { type: "board", port: "/" },
  joints: [
    { name: "pan", channel: 0, ...servo },
    { name: "tilt", channel: 1, reversed: true, ...servo },
    { name: "left", channel: 2, ...motor },
    { name: "right", channel: 3, reversed: true, ...motor },
  ],
};
const budget = { attemptSeconds: 0.1, totalSeconds: 1 };
const within = (slack, wanted) =>
  expect.toSatisfy((found) => Math.abs(found - wanted) <= slack, `${wanted} ± ${slack}`);

let folder, simulator, firmware;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "reins-firmware-"));
  [simulator, firmware] = [buildSimulator(folder), buildFirmware(folder)];
});
afterAll(() => rmSync(folder, { recursive: true }));

driverContract("The board driver, with the firmware under simavr,", async () => {
  const uno = new Uno(simulator, firmware);
  const file = loadRobot(robot);
  return { driver: await openBoard(file, {}, uno.connect), limits: file.limits, clock: uno };
});

/** Talks to the firmware with no driver or gate in between. */
async function enabledWith(goals, seconds, { watchdogMs = 200, channelMask = 0b1111 } = {}) {
  const uno = new Uno(simulator, firmware);
  const board = new BoardConnection(uno);
  await board.ask({ kind: Kind.enable, goals, channelMask, watchdogMs }, budget);
  for (let sent = 0; sent < seconds / 0.05; sent++) {
    board.send({ kind: Kind.command, goals });
    await uno.run(0.05);
  }
  return { uno, board };
}

test("goals become pulses and motor speeds, and channels that were not asked for stay off", async () => {
  const { uno } = await enabledWith([-300, 200, -1000, 1000], 1, { channelMask: 0b0101 });
  expect(uno.pins).toMatchObject({ pulses: [within(12, 1200), 0], speeds: [within(50, -1000), 0] });
});

test("the firmware keeps to its own bounds, whatever the host asks", async () => {
  const { uno } = await enabledWith([2 ** 31 - 1, -(2 ** 31), 2 ** 31 - 1, -(2 ** 31)], 1.2, { watchdogMs: 60_000 });
  expect(uno.pins).toMatchObject({
    pulses: [within(12, 2000), within(12, 1000)],
    speeds: [within(100, 2200), within(100, -2200)],
  });
  await uno.run(1);
  expect(uno.pins.duties).toEqual([0, 0]);
});

test("reads and repeated commands do not feed the watchdog, and once it has tripped a command moves nothing", async () => {
  const goals = [0, 0, 1000, 1000];
  const { uno, board } = await enabledWith(goals, 0.1);
  for (let round = 0; round < 8; round++) {
    uno.send(encodeFrame(requestType.encode({ kind: Kind.command, sequence: 2, goals }).finish()));
    await board.ask({ kind: Kind.read }, budget);
    await uno.run(0.02);
  }
  expect(uno.pins.duties).toEqual([0, 0]);
  board.send({ kind: Kind.command, goals });
  await uno.run(0.05);
  expect(uno.pins.duties).toEqual([0, 0]);
});

test("noise and damaged orders turn nothing on, and it still answers", async () => {
  const [uno, random] = [new Uno(simulator, firmware), new Random(1)];
  const enable = requestType
    .encode({ kind: Kind.enable, goals: [9, 9, 900, 900], channelMask: 15, watchdogMs: 1000 })
    .finish();
  const noise = (count) => Uint8Array.from({ length: count }, () => random.below(256));
  for (let round = 0; round < 80; round++) {
    const damaged = encodeFrame(enable);
    damaged[1 + random.below(damaged.length - 2)] ^= 1 + random.below(255);
    for (const bytes of [noise(random.below(120)), damaged, encodeFrame(noise(1 + random.below(20)))]) uno.send(bytes);
    await uno.run(0.018);
    expect(uno.pins).toMatchObject({ duties: [0, 0], pulses: [0, 0] });
  }
  const board = new BoardConnection(uno);
  uno.take();
  expect(await board.ask({ kind: Kind.hello }, budget)).toMatchObject({ version: 1, status: 0 });
});

test.each([
  ["no motors", (text) => text.replaceAll(/^ +\{.*1320.*\n/gm, ""), [false, false]],
  ["no servos", (text) => text.replaceAll(/^ +\{.*1500.*\n/gm, ""), [true, true]],
])("a board with %s builds and says so", async (_, edit, motors) => {
  const board = new BoardConnection(new Uno(simulator, buildFirmware(scratchFolder(), edit)));
  expect((await board.ask({ kind: Kind.hello }, budget)).channels.map(({ isMotor }) => isMotor)).toEqual(motors);
});

test("when the host is killed, the motors stop within the watchdog time and the servos hold", async () => {
  const uno = new Uno(simulator, firmware);
  const terminal = serveOnTerminal({
    nextSeconds: Infinity,
    receive: (bytes) => uno.send(bytes),
    transmit: () => null,
  });
  onTestFinished(() => terminal.close());
  const file = join(scratchFolder(), "rover.yaml");
  const driver = { type: "board", port: terminal.path, watchdog: 0.4 };
  writeFileSync(file, stringify({ ...robot, rate: 5, staleSeconds: 10, latencySeconds: 2, driver }));
  const { child, output, finished } = startReins(["teleop", "--robot", file, "--source", "stdin", "--arm"]);
  onTestFinished(() => void child.kill("SIGKILL"));

  // The board's time never runs ahead of the host's, so a slow machine cannot trip the watchdog early.
  for (let round = 0; !(uno.pins.speeds?.[0] > 300); round++) {
    expect(child.exitCode, output.stderr).toBeNull();
    if (round % 10 === 0) child.stdin.write('{"left": 2, "right": 2, "pan": 0.1}\n');
    await Promise.all([uno.run(0.004), new Promise((resume) => setTimeout(resume, 8))]);
    terminal.send(uno.take() ?? Buffer.alloc(0));
  }
  child.kill("SIGKILL");
  await finished;
  await uno.run(0.02);
  expect(uno.pins.duties).not.toContain(0);
  const [pulse] = uno.pins.pulses;
  await uno.run(uno.pins.heardSeconds + 0.4 - uno.now());
  expect(uno.pins.duties).toEqual([0, 0]);
  await uno.run(0.3);
  expect(uno.pins).toMatchObject({ duties: [0, 0], pulses: [within(70, pulse), within(12, 1500)] });
});
