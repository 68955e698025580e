import type { Timing } from "./defaults.js";
import type { Motion } from "./motion.js";

/** A difference in time that is only rounding. */
const ROUNDING_SECONDS = 1e-9;

const isAtRest = (motion: Motion): boolean => motion.atRest;

/** Turns the times at which ticks really come into how far each may advance the robot. */
export class Tick {
  nowSeconds = 0;
  /** Real time since the last tick. */
  elapsedSeconds = 0;
  /** What this tick may use: a late one gets no more than a period, and an early one only what has passed. */
  seconds = 0;
  stalled = false;
  /**
   * A late tick slows a position joint, and it must regain its speed within its limits. So position joints run on a
   * clock that has this share of real time's speed. As they all share it, their path through space is unchanged.
   */
  pace = 1;
  /** What this tick may use on that clock. */
  pacedSeconds = 0;

  constructor(readonly timing: Timing) {}

  /** By how much this tick came more than a period after the last. */
  get lateSeconds(): number {
    return this.elapsedSeconds - this.seconds;
  }

  reset(nowSeconds: number): void {
    this.nowSeconds = nowSeconds;
    this.elapsedSeconds = 0;
    this.seconds = 0;
    this.pace = 1;
  }

  advance(nowSeconds: number, paced: readonly Motion[]): void {
    const { periodSeconds, stallSeconds } = this.timing;
    const gap = nowSeconds - this.nowSeconds;
    this.nowSeconds = nowSeconds;
    this.elapsedSeconds = Math.abs(gap - periodSeconds) < ROUNDING_SECONDS ? periodSeconds : Math.max(0, gap);
    this.seconds = Math.min(this.elapsedSeconds, periodSeconds);
    this.stalled = this.elapsedSeconds > stallSeconds;
    if (this.stalled) {
      this.pace = 1;
      this.pacedSeconds = periodSeconds;
      return;
    }
    if (this.pace < 1) this.#catchUp(paced);
    this.pace = Math.min(this.pace, periodSeconds / this.elapsedSeconds);
    this.pacedSeconds = this.pace * this.elapsedSeconds;
  }

  /** At pace p a joint uses at most p² of its acceleration, and the rest is free for raising p. */
  #catchUp(paced: readonly Motion[]): void {
    if (paced.every(isAtRest)) this.pace = 1;
    else this.pace += (this.timing.catchUpPerSecond * this.seconds * (1 - this.pace ** 2)) / 2;
  }
}
