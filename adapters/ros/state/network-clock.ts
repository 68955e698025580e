import type { Clock } from "../../../src/core/clock.js";

/** What is left to a blocking wait, since timers keep only whole milliseconds. */
const blockingMs = 3;

/**
 * Real time, for a robot behind a socket. It reads the socket just before each tick, so that state is not a tick old.
 * And it never spins: that would nearly double the loop's cost, to gain microseconds that the bridge then loses.
 */
export class NetworkClock implements Clock {
  readonly #idle = new Int32Array(new SharedArrayBuffer(4));

  now(): number {
    return performance.now() / 1000;
  }

  wakeAt(seconds: number, wake: () => void): void {
    const timerMs = seconds * 1000 - performance.now() - blockingMs;
    if (timerMs >= 1) setTimeout(this.#block, timerMs, seconds, wake);
    else setImmediate(this.#block, seconds, wake);
  }

  readonly #block = (seconds: number, wake: () => void): void => {
    Atomics.wait(this.#idle, 0, 0, seconds * 1000 - performance.now());
    setImmediate(wake);
  };
}
