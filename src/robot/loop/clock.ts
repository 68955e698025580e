import type { Clock } from "../../core/clock.js";

/** A timer can be over a millisecond late, so it hands over to a blocking wait this long before the deadline. */
const timerMarginSeconds = 0.003;
/** The kernel ends a blocking wait some tens of microseconds late, so the last stretch is a spin. */
const spinSeconds = 0.00015;

const [originSeconds] = process.hrtime();

/** The real clock. It serves one `wakeAt` at a time, so each loop has its own. */
export class SystemClock implements Clock {
  readonly #neverNotified = new Int32Array(new SharedArrayBuffer(4));
  #deadline = NaN;
  #wake = (): void => {};

  now(): number {
    // Unlike performance.now(), this leaves no garbage once compiled, and a spin calls it thousands of times.
    const time = process.hrtime();
    return time[0] - originSeconds + time[1] / 1e9;
  }

  wakeAt(seconds: number, wake: () => void): void {
    this.#deadline = seconds;
    this.#wake = wake;
    // Under a timer the event loop keeps turning, so the tick sees messages that came in meanwhile.
    const timerMs = Math.floor((seconds - this.now() - timerMarginSeconds) * 1000);
    if (timerMs >= 1) setTimeout(this.#finishWaiting, timerMs);
    else setImmediate(this.#finishWaiting);
  }

  readonly #finishWaiting = (): void => {
    const blockingSeconds = this.#deadline - this.now() - spinSeconds;
    if (blockingSeconds > 0) Atomics.wait(this.#neverNotified, 0, 0, blockingSeconds * 1000);
    while (this.now() < this.#deadline);
    // After a stall, replies are waiting unread, and a tick that ran first would take the robot for silent.
    if (this.now() > this.#deadline + timerMarginSeconds) setImmediate(this.#wake);
    else this.#wake();
  };
}
