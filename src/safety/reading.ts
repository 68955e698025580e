import type { RobotState } from "../core/driver.js";
import type { JointLimits } from "../core/limits.js";
import { Freshness } from "./freshness.js";
import type { Memory } from "./memory.js";
import type { Tick } from "./tick.js";

/** Speed is worked out from positions at least this far apart in time, or an encoder's noise would swamp it. */
const BASELINE_SECONDS = 0.035;

/** One joint's last valid measurements. */
export class Reading {
  position = NaN;
  /** As reported, or else worked out from positions. */
  velocity = NaN;
  effort = NaN;
  load = NaN;
  temperature = NaN;
  baselinePosition = NaN;
  baselineSeconds = Infinity;
  readonly freshness: Freshness;
  readonly #index: number;
  readonly #needsPosition: boolean;
  readonly #needsVelocity: boolean;

  constructor(limits: JointLimits, index: number, tick: Tick, memory: Memory) {
    this.#index = index;
    this.#needsPosition = limits.mode !== "velocity" || limits.position !== "continuous";
    this.#needsVelocity = limits.mode === "effort";
    this.freshness = memory.keep(new Freshness(tick, tick.timing.staleSeconds));
    memory.keep(this);
  }

  reset(): void {
    this.freshness.reset();
    this.baselinePosition = NaN;
  }

  update(state: RobotState): void {
    const position = state.position[this.#index];
    const velocity = state.velocity[this.#index];
    const hasVelocity = Number.isFinite(velocity);
    const usable = (Number.isFinite(position) || !this.#needsPosition) && (hasVelocity || !this.#needsVelocity);
    this.freshness.update(state.stampSeconds[this.#index], usable);
    if (!this.freshness.fresh) return;
    this.position = position;
    this.effort = state.effort[this.#index];
    this.load = state.load[this.#index];
    this.temperature = state.temperature[this.#index];
    if (hasVelocity) this.velocity = velocity;
    else this.#deriveVelocity();
  }

  #deriveVelocity(): void {
    this.baselineSeconds += this.freshness.intervalSeconds;
    if (this.baselineSeconds < BASELINE_SECONDS) return;
    this.velocity = (this.position - this.baselinePosition) / this.baselineSeconds;
    this.baselinePosition = this.position;
    this.baselineSeconds = 0;
  }
}
