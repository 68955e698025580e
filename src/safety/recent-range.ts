import type { Memory } from "./memory.js";
import type { Tick } from "./tick.js";

/** Four full slices cover the latency, and a fifth is being filled. */
const SLICES = 5;

/** The least and greatest of the commands that may not have shown in the measurements yet. */
export class RecentRange {
  low = 0;
  high = 0;
  newest = 0;
  slice = 0;
  sliceAgeSeconds = 0;
  readonly #lows: Float64Array;
  readonly #highs: Float64Array;
  readonly #tick: Tick;
  readonly #sliceSeconds: number;

  constructor(tick: Tick, memory: Memory) {
    this.#tick = tick;
    this.#sliceSeconds = Math.max(tick.timing.latencySeconds, tick.timing.periodSeconds) / (SLICES - 1);
    this.#lows = memory.keep(new Float64Array(SLICES));
    this.#highs = memory.keep(new Float64Array(SLICES));
    memory.keep(this);
  }

  /** Whether the newest command has had time to show. */
  get steady(): boolean {
    return this.low === this.high;
  }

  reset(value: number): void {
    this.low = this.high = this.newest = value;
    this.sliceAgeSeconds = 0;
    this.#lows.fill(value);
    this.#highs.fill(value);
  }

  /** Forgets what this tick makes too old. */
  age(): void {
    this.sliceAgeSeconds += this.#tick.elapsedSeconds;
    const passed = Math.floor(this.sliceAgeSeconds / this.#sliceSeconds);
    this.sliceAgeSeconds -= passed * this.#sliceSeconds;
    for (let count = Math.min(passed, SLICES); count > 0; count--) {
      this.slice = (this.slice + 1) % SLICES;
      this.#lows[this.slice] = this.#highs[this.slice] = this.newest;
    }
    const lows = this.#lows;
    const highs = this.#highs;
    this.low = Math.min(lows[0], lows[1], lows[2], lows[3], lows[4]);
    this.high = Math.max(highs[0], highs[1], highs[2], highs[3], highs[4]);
  }

  add(value: number): void {
    this.newest = value;
    this.#lows[this.slice] = Math.min(this.#lows[this.slice], value);
    this.#highs[this.slice] = Math.max(this.#highs[this.slice], value);
    this.low = Math.min(this.low, value);
    this.high = Math.max(this.high, value);
  }
}
