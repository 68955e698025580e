import { closeSync, constants, openSync, writeSync } from "node:fs";
import { ReadStream } from "node:tty";
import koffi from "koffi";
import { ReinsError } from "../../../src/core/errors.js";
import type { VirtualDevice } from "./device.js";

/** A pseudo-terminal with a virtual device behind it. */
export interface Terminal {
  /** What the host opens as its serial port. */
  readonly path: string;
  /** For bytes that the device sends of its own accord. */
  send(bytes: Uint8Array): void;
  /** To the host, this is the cable being pulled. */
  close(): void;
}

/** Timers cannot keep a shorter wait, so it blocks instead. */
const shortestTimerSeconds = 0.0025;
/** Linux's request for a terminal's `termios2`, whose last word is the baud rate. */
const getTermios2 = 0x802c542a;
const termios2Words = 11;

/** Serves `device` on the real clock, as `performance.now` tells it. */
export function serveOnTerminal(device: VirtualDevice): Terminal {
  if (process.platform === "win32") throw new ReinsError("Virtual servos need Linux or macOS. On Windows, use WSL 2.");
  const libc = koffi.load(null);
  const flags = constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK;
  const near = openSync("/dev/ptmx", flags);
  libc.func("int grantpt(int)")(near);
  libc.func("int unlockpt(int)")(near);
  const path = libc.func("const char *ptsname(int)")(near) as string;
  // While nobody has the far end open, reading the near end fails.
  const far = openSync(path, flags);

  const ioctl = libc.func("int ioctl(int, unsigned long, void *)");
  const termios = new Uint32Array(termios2Words);
  const hostBaud = (): number | null =>
    process.platform === "linux" && ioctl(far, getTermios2, termios) === 0 ? termios[termios2Words - 1] : null;

  const neverNotified = new Int32Array(new SharedArrayBuffer(4));
  const now = (): number => performance.now() / 1000;
  let timer: NodeJS.Timeout | undefined;

  function send(bytes: Uint8Array): void {
    try {
      writeSync(near, bytes);
    } catch {
      // The host has stopped reading. A real line would lose these bytes too.
    }
  }

  function sendReplies(): void {
    clearTimeout(timer);
    while (device.nextSeconds - now() < shortestTimerSeconds) {
      Atomics.wait(neverNotified, 0, 0, (device.nextSeconds - now()) * 1000);
      const bytes = device.transmit(now());
      if (bytes) send(bytes);
    }
    if (device.nextSeconds < Infinity) timer = setTimeout(sendReplies, (device.nextSeconds - now()) * 1000 - 1);
  }

  const input = new ReadStream(near).on("data", (bytes: Buffer) => {
    device.receive(bytes, now(), hostBaud());
    sendReplies();
  });

  return {
    path,
    send,
    close(): void {
      if (input.destroyed) return;
      clearTimeout(timer);
      input.destroy();
      closeSync(far);
    },
  };
}
