import { emitKeypressEvents, type Key } from "node:readline";
import type { Readable } from "node:stream";
import { ReadStream } from "node:tty";
import type { Clock } from "../../src/core/clock.js";
import type { Button, Joystick } from "../../src/core/joystick.js";

/** For each axis, the key that raises it and the key below, which lowers it. */
const pairs = ["qa", "ws", "ed", "rf", "tg", "yh", "uj", "ik"];
/** A terminal never says that a key was let go. So a press counts for this long, and auto-repeat keeps it going. */
const pressSeconds = 0.12;
/** Longer than the pause before a held key begins to repeat. */
const inUseSeconds = 0.8;
/** A key is all or nothing, so it asks for less than a stick can. */
const deflection = 0.5;

const buttons = new Map<string, Button>([
  ["space", "stop"],
  ["ctrl-a", "arm"],
  ["ctrl-p", "park"],
  ["ctrl-r", "release"],
  ["ctrl-d", "end"],
  ["escape", "end"],
  ["tab", "layout"],
  ["return", "enter"],
  ["enter", "enter"],
  ["+", "success"],
  ["=", "success"],
  ["-", "failure"],
  ["backspace", "discard"],
]);

/** In raw mode the terminal no longer turns these into signals. */
const interrupts = ["ctrl-c", "ctrl-z", "\x1c"];

/** Keys typed in a terminal, which works over SSH too. The end of the input presses "end". */
export class Keyboard implements Joystick {
  readonly axisNames = pairs.map(([up, down]) => `${up}/${down}`);
  readonly #input: Readable;
  readonly #clock: Clock;
  #axis = 0;
  #value = 0;
  #pressedAt = -Infinity;

  constructor(input: Readable, clock: Clock) {
    this.#input = input;
    this.#clock = clock;
  }

  listen(press: (button: Button) => void): void {
    const input = this.#input;
    emitKeypressEvents(input);
    if (input instanceof ReadStream) input.setRawMode(true);
    input.on("keypress", (_text, key: Key) => this.#take(key, press));
    input.on("end", () => press("end")).on("error", () => press("end"));
  }

  read(axes: Float64Array): void {
    axes.fill(0);
    if (this.#clock.now() - this.#pressedAt < pressSeconds) axes[this.#axis] = this.#value;
  }

  isInUse(): boolean {
    return this.#clock.now() - this.#pressedAt < inUseSeconds;
  }

  close(): void {
    if (this.#input instanceof ReadStream && this.#input.isRaw && !this.#input.destroyed) this.#input.setRawMode(false);
    this.#input.destroy();
  }

  #take({ name, sequence = "", ctrl }: Key, press: (button: Button) => void): void {
    const key = `${ctrl ? "ctrl-" : ""}${name ?? sequence}`;
    const button = buttons.get(key);
    const axis = pairs.findIndex(([up, down]) => key === up || key === down);
    if (button) press(button);
    else if (interrupts.includes(key)) {
      if (this.#input instanceof ReadStream) process.kill(process.pid, "SIGINT");
      else press("stop");
    } else if (axis >= 0) {
      this.#axis = axis;
      this.#value = key === pairs[axis][0] ? deflection : -deflection;
      this.#pressedAt = this.#clock.now();
    }
  }
}
