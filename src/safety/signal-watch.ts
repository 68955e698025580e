import type { RobotState } from "../core/driver.js";
import type { StopSignal } from "../core/limits.js";
import { createFault } from "./fault.js";
import { Freshness } from "./freshness.js";
import type { Memory } from "./memory.js";
import type { Tick } from "./tick.js";
import type { Fault } from "./verdict.js";

/** Something besides the joints that can stop the robot. */
export interface Sentry {
  readonly freshness: Freshness;
  observe(state: RobotState): void;
  fault(): Fault | null;
}

/** Stops on a bumper or a laser at the first reading past its threshold: to wait would be to drive on. */
export class SignalWatch implements Sentry {
  least = NaN;
  greatest = NaN;
  readonly freshness: Freshness;
  readonly #rule: StopSignal;

  constructor(rule: StopSignal, tick: Tick, memory: Memory) {
    this.#rule = rule;
    this.freshness = memory.keep(new Freshness(tick, rule.staleSeconds ?? tick.timing.staleSeconds));
    memory.keep(this);
  }

  /** A laser's missing returns are NaN and are passed over, but a reading with nothing else is no reading. */
  observe(state: RobotState): void {
    const signal = state.signals.get(this.#rule.signal);
    if (signal === undefined) return this.freshness.update(NaN, false);
    this.least = Infinity;
    this.greatest = -Infinity;
    for (let index = 0; index < signal.values.length; index++) {
      const value = signal.values[index];
      if (Number.isNaN(value)) continue;
      this.least = Math.min(this.least, value);
      this.greatest = Math.max(this.greatest, value);
    }
    this.freshness.update(signal.stampSeconds, this.least <= this.greatest);
  }

  fault(): Fault | null {
    const { signal, above = Infinity, below = -Infinity } = this.#rule;
    if (this.freshness.stale) return this.freshness.fault(signal);
    if (this.greatest > above) return createFault("stop signal", signal, this.greatest, above, "VALUE is above LIMIT");
    return this.least < below ? createFault("stop signal", signal, this.least, below, "VALUE is below LIMIT") : null;
  }
}
