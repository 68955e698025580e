import { expect, test } from "vitest";
import { replyType, requestType } from "../../adapters/serial/board/connection.js";
import { openBoard } from "../../adapters/serial/board/driver.js";
import { encodeFrame, FrameReader } from "../../adapters/serial/board/frames.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { scratchFolder } from "../support/cli.js";
import { Wire } from "./support.js";

// The firmware itself is tested in test/full. This stand-in misbehaves in ways that it does not.

const pan = { name: "pan", channel: 0, position: [-0.7, 0.7], velocity: 1, acceleration: 8 };
const robotWith = (joint) => ({ name: "head", rate: 50, driver: { type: "board", port: "/" }, joints: [joint] });

/** One hobby servo, on a board that resets when its port is opened. */
class MockBoard {
  version = 1;
  status = 0;
  position = 0;
  /** The kinds of request that it has heard. */
  heard = [];
  isSilent = false;
  #frames = new FrameReader();
  #outbox = [];
  #awakeSeconds;

  constructor() {
    this.restart(0, 2);
  }

  restart(nowSeconds, deafSeconds) {
    this.status = 0;
    this.#awakeSeconds = nowSeconds + deafSeconds;
    this.#outbox.push({ seconds: nowSeconds, bytes: Buffer.from("\xff\0Bootloader 8.0\r\n\xfe", "latin1") });
    this.#reply(this.#awakeSeconds, { ...this.#hello(), justStarted: true });
  }

  get nextSeconds() {
    return this.#outbox[0]?.seconds ?? Infinity;
  }

  receive(bytes, nowSeconds) {
    if (nowSeconds < this.#awakeSeconds || this.isSilent) return;
    for (const { kind, sequence, goals } of this.#frames.push(bytes).map((frame) => requestType.decode(frame))) {
      this.heard.push(kind);
      this.status = { 2: 1, 4: 2, 5: 0 }[kind] ?? this.status;
      if (this.status === 1) this.position = goals[0] ?? this.position;
      if (kind !== 3) this.#reply(nowSeconds + 0.003, { sequence, ...(kind === 0 && this.#hello()) });
    }
  }

  transmit(nowSeconds) {
    return this.nextSeconds <= nowSeconds ? this.#outbox.shift().bytes : null;
  }

  #hello() {
    return { version: this.version, channels: [{ countsPerRadian: 600, low: -500, high: 500 }] };
  }

  #reply(seconds, fields) {
    const reply = { status: this.status, positions: [this.position], velocities: [0], ...fields };
    this.#outbox.push({ seconds, bytes: encodeFrame(replyType.encode(reply).finish()) });
  }
}

async function drive(misbehave = (_board, _wire) => {}) {
  const board = new MockBoard();
  const wire = new Wire(board);
  const robot = robotWith(pan);
  const driver = await openBoard(loadRobot(robot), {}, wire.connect);
  wire.after(0.3, () => misbehave(board, wire));
  const options = { robot, driver, clock: wire, arm: true, durationSeconds: 2, faultFolder: scratchFolder() };
  const teleoperation = await startTeleoperation(options);
  teleoperation.setTargets({ pan: 0.6 });
  return { board, ...(await teleoperation.finished) };
}

test("it waits out the bootloader and its noise, drives, and leaves the servo holding", async () => {
  expect(await drive()).toMatchObject({ fault: null, board: { position: 360, status: 2 } });
});

test("a second hello stops the robot, and the board gets no command after it", async () => {
  const { board, fault } = await drive((board, wire) => {
    board.restart(wire.seconds, 0.1);
    board.heard = [];
  });
  expect(fault.message).toContain("the board restarted");
  expect(new Set(board.heard)).toEqual(new Set([1]));
});

test.each([
  ["falls silent", (board) => (board.isSilent = true), /stale|old|no new/i],
  ["is unplugged", (_, wire) => wire.unplug(), /unplugged/],
  ["trips its watchdog", (board) => (board.status = 2), /watchdog/],
])("a board that %s stops the robot", async (_, misbehave, message) => {
  expect((await drive(misbehave)).fault.message).toMatch(message);
});

test.each([
  [{ version: 2 }, {}, "speaks version 2, and Reins speaks 1"],
  [{ isSilent: true }, {}, "No hello"],
  [{}, { position: [-1, 1] }, "the firmware allows only -0.83 to 0.83"],
  [{}, { channel: 3 }, "channels 0 to 0"],
  [{}, { mode: "velocity" }, 'must have "mode: position"'],
])("a board with %o and a joint with %o is refused", async (board, joint, message) => {
  const wire = new Wire(Object.assign(new MockBoard(), board));
  await expect(openBoard(loadRobot(robotWith({ ...pan, ...joint })), {}, wire.connect)).rejects.toThrow(message);
});
