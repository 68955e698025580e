import { createFault } from "./fault.js";
import type { Tick } from "./tick.js";
import type { Fault } from "./verdict.js";

/** How long a joint or a signal has gone without a new reading. Only stamps count: a still robot repeats its values. */
export class Freshness {
  stampSeconds = -Infinity;
  ageSeconds = Infinity;
  /** The part of that age for which the loop itself was stalled, and could not have heard a reply. */
  stalledSeconds = 0;
  /** Whether this tick brought a reading. */
  fresh = false;
  /** The time between the last two readings. */
  intervalSeconds = 0;
  readonly #tick: Tick;
  readonly #limitSeconds: number;

  constructor(tick: Tick, limitSeconds: number) {
    this.#tick = tick;
    this.#limitSeconds = limitSeconds;
  }

  get stale(): boolean {
    return this.ageSeconds - this.stalledSeconds > this.#limitSeconds;
  }

  reset(): void {
    this.stampSeconds = -Infinity;
    this.ageSeconds = Infinity;
  }

  update(stampSeconds: number, usable: boolean): void {
    this.ageSeconds += this.#tick.elapsedSeconds;
    if (this.#tick.stalled) this.stalledSeconds += this.#tick.lateSeconds;
    this.fresh = usable && Number.isFinite(stampSeconds) && stampSeconds !== this.stampSeconds;
    if (!this.fresh) return;
    const ageSeconds = Math.max(0, this.#tick.nowSeconds - stampSeconds);
    this.intervalSeconds = Math.max(0, this.ageSeconds - ageSeconds);
    this.ageSeconds = ageSeconds;
    // The loop may have been held up between taking this reading and showing it to the gate.
    this.stalledSeconds = Math.min(ageSeconds, this.#tick.lateSeconds);
    this.stampSeconds = stampSeconds;
  }

  fault(name: string): Fault {
    const { ageSeconds } = this;
    const detail =
      ageSeconds < Infinity
        ? "its last valid reading is VALUE s old, and the limit is LIMIT s"
        : "it has given no valid reading";
    return createFault("stale state", name, ageSeconds, this.#limitSeconds, detail);
  }
}
