// Linux's joystick interface: https://www.kernel.org/doc/html/latest/input/joydev/joystick-api.html
import { closeSync, constants, openSync, readSync } from "node:fs";
import type { Clock } from "../../src/core/clock.js";
import { InputError, messageOf } from "../../src/core/errors.js";
import type { Button, Joystick } from "../../src/core/joystick.js";
import type { Reporter } from "../../src/core/reporter.js";

/** An event is a time (4 bytes), a value (2), a type (1) and a number (1). */
const eventBytes = 8;
const [buttonEvent, axisEvent] = [1, 2];
/** Marks the events that tell the state in which the pad was found. */
const initialFlag = 0x80;
const fullScale = 32767;

const deadZone = 0.12;
/** A pad that is out of radio range keeps its last values for seconds, and says nothing. */
const silenceSeconds = 1;
const pollMs = 10;
const reopenSeconds = 0.5;

/** The numbers are those of Xbox and PlayStation pads. Up and left are negative. */
const axes: readonly (readonly [name: string, read: (raw: Float64Array) => number])[] = [
  ["left stick up/down", (raw) => -raw[1]],
  ["left stick left/right", (raw) => -raw[0]],
  ["right stick up/down", (raw) => -raw[4]],
  ["right stick left/right", (raw) => -raw[3]],
  ["cross up/down", (raw) => -raw[7]],
  ["triggers", (raw) => (raw[5] - raw[2]) / 2],
];
const buttons: Partial<Record<number, Button>> = { 0: "enter", 1: "stop", 2: "failure", 3: "success", 5: "layout" };
/** The left bumper. Nothing moves unless it is held. */
const deadMansButton = 4;

export class Gamepad implements Joystick {
  readonly axisNames = axes.map(([name]) => name);
  readonly #path: string;
  readonly #clock: Clock;
  readonly #report: Reporter | undefined;
  readonly #events = Buffer.alloc(256 * eventBytes);
  readonly #raw = new Float64Array(256);
  /** An axis counts once it has been seen at rest, since another make of pad may rest it at one end. */
  readonly #wasCentred = new Uint8Array(axes.length);
  #file: number | null;
  #isHeld = false;
  #isLost = false;
  #heardAt = -Infinity;
  #triedAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;
  #press: (button: Button) => void = () => {};

  constructor(path: string, clock: Clock, report?: Reporter) {
    this.#path = path;
    this.#clock = clock;
    this.#report = report;
    try {
      this.#file = this.#open();
    } catch (error) {
      const remedy = "Plug it in, or name another with --gamepad. Gamepads need Linux.";
      throw new InputError(`Cannot open the gamepad: ${messageOf(error)}. ${remedy}`);
    }
  }

  listen(press: (button: Button) => void): void {
    this.#press = press;
    this.#timer = setInterval(() => this.poll(), pollMs);
  }

  /** Takes the events that are waiting. It never waits for one. */
  poll(): void {
    if (this.#file === null) return this.#reopen();
    try {
      const count = readSync(this.#file, this.#events);
      if (count === 0) return this.#lose();
      for (let at = 0; at + eventBytes <= count; at += eventBytes) this.#take(at);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") this.#lose();
    }
  }

  read(values: Float64Array): void {
    const isLive = this.#isHeld && this.#clock.now() - this.#heardAt < silenceSeconds;
    for (let axis = 0; axis < axes.length; axis++) {
      const value = axes[axis][1](this.#raw);
      const beyond = Math.max(0, Math.min(1, Math.abs(value)) - deadZone) / (1 - deadZone);
      values[axis] = isLive && this.#wasCentred[axis] ? Math.sign(value) * beyond : 0;
    }
  }

  isInUse(): boolean {
    return this.#isHeld;
  }

  close(): void {
    clearInterval(this.#timer);
    if (this.#file !== null) closeSync(this.#file);
    this.#file = null;
  }

  #open(): number {
    this.#raw.fill(NaN);
    this.#wasCentred.fill(0);
    return openSync(this.#path, constants.O_RDONLY | constants.O_NONBLOCK);
  }

  #take(at: number): void {
    const value = this.#events.readInt16LE(at + 4);
    const type = this.#events[at + 6];
    const number = this.#events[at + 7];
    if (this.#isLost) this.#report?.("The gamepad is back.");
    this.#isLost = false;
    this.#heardAt = this.#clock.now();
    if ((type & ~initialFlag) === axisEvent) {
      this.#raw[number] = value / fullScale;
      axes.forEach(([, read], axis) => (this.#wasCentred[axis] |= Number(Math.abs(read(this.#raw)) <= deadZone)));
    } else if (type === buttonEvent) {
      if (number === deadMansButton) this.#isHeld = value !== 0;
      else if (value !== 0 && buttons[number]) this.#press(buttons[number]);
    }
  }

  #lose(): void {
    closeSync(this.#file!);
    if (!this.#isLost) this.#report?.("The gamepad was unplugged, so the robot holds.");
    this.#file = null;
    this.#isHeld = false;
    this.#isLost = true;
  }

  #reopen(): void {
    if (this.#clock.now() - this.#triedAt < reopenSeconds) return;
    this.#triedAt = this.#clock.now();
    try {
      this.#file = this.#open();
    } catch {
      // Still unplugged.
    }
  }
}
