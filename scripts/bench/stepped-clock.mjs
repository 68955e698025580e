import { setImmediate } from "node:timers/promises";

/** Each `tick()` jumps to the loop's next deadline. */
export class SteppedClock {
  seconds = 0.5;
  deadline = 0.5;

  now() {
    return this.seconds;
  }

  wakeAt(seconds, wake) {
    this.deadline = seconds;
    this.wake = wake;
  }

  tick() {
    this.seconds = this.deadline;
    this.wake();
  }

  /** Ticks, letting the loop's own promises settle in between. */
  async tickUntil(isDone) {
    while (!isDone()) await setImmediate(this.tick());
  }

  /** Ticks until a run has finished, and gives its result. */
  async finish({ finished }) {
    let isDone = false;
    const ending = finished.finally(() => (isDone = true));
    return (await Promise.all([ending, this.tickUntil(() => isDone)]))[0];
  }
}
