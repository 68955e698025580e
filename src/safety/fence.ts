import type { RobotState } from "../core/driver.js";
import type { BaseLimits } from "../core/limits.js";
import { createFault } from "./fault.js";
import { Freshness } from "./freshness.js";
import type { Memory } from "./memory.js";
import { excess } from "./numbers.js";
import type { Sentry } from "./signal-watch.js";
import type { Tick } from "./tick.js";
import type { Fault } from "./verdict.js";

type FenceLimits = NonNullable<BaseLimits["fence"]>;

/** A base less than this far outside may drive back in. Further out, its pose is not to be trusted. */
const MARGIN_METRES = 0.25;

/** Bounds on where a base can still get to, from its measured pose, before it is at rest. */
export interface Sweep {
  forwardMetres: number;
  backwardMetres: number;
  turnRadians: number;
}

export function emptySweep(): Sweep {
  return { forwardMetres: 0, backwardMetres: 0, turnRadians: 0 };
}

export function extendSweep(sweep: Sweep, linearVelocity: number, angularVelocity: number, seconds: number): void {
  sweep.forwardMetres += Math.max(0, linearVelocity) * seconds;
  sweep.backwardMetres += Math.max(0, -linearVelocity) * seconds;
  sweep.turnRadians += Math.abs(angularVelocity) * seconds;
}

export class Fence implements Sentry {
  x = NaN;
  y = NaN;
  heading = NaN;
  readonly freshness: Freshness;
  readonly #limits: FenceLimits;

  constructor(limits: FenceLimits, tick: Tick, memory: Memory) {
    this.#limits = limits;
    this.freshness = memory.keep(new Freshness(tick, tick.timing.staleSeconds));
    memory.keep(this);
  }

  observe(state: RobotState): void {
    const signal = state.signals.get(this.#limits.signal);
    if (signal === undefined) return this.freshness.update(NaN, false);
    const { values } = signal;
    this.freshness.update(signal.stampSeconds, Number.isFinite(values[0] + values[1] + values[2]));
    if (!this.freshness.fresh) return;
    this.x = values[0];
    this.y = values[1];
    this.heading = values[2];
  }

  fault(): Fault | null {
    const { signal, x, y } = this.#limits;
    if (this.freshness.stale) return this.freshness.fault(signal);
    const outside = Math.max(Math.abs(excess(this.x, x[0], x[1])), Math.abs(excess(this.y, y[0], y[1])));
    if (outside <= MARGIN_METRES) return null;
    return createFault(
      "fence",
      signal,
      outside,
      MARGIN_METRES,
      "the base is VALUE m outside, and the limit is LIMIT m",
    );
  }

  /** Whether the sweep stays inside, or at least goes no further out. */
  allows(sweep: Sweep): boolean {
    const { x, y } = this.#limits;
    return (
      this.#clears(sweep, 0, x[1] - this.x) &&
      this.#clears(sweep, Math.PI / 2, y[1] - this.y) &&
      this.#clears(sweep, Math.PI, this.x - x[0]) &&
      this.#clears(sweep, -Math.PI / 2, this.y - y[0])
    );
  }

  /** For one side, which lies `distance` away in the direction `bearing`. */
  #clears(sweep: Sweep, bearing: number, distance: number): boolean {
    const angle = Math.acos(Math.cos(this.heading - bearing));
    const approach =
      sweep.forwardMetres * steepest(angle, sweep.turnRadians) +
      sweep.backwardMetres * steepest(Math.PI - angle, sweep.turnRadians);
    return approach <= Math.max(0, distance);
  }
}

/** The most that a metre of travel can bring a side nearer, starting at `angle` to it and turning by up to `turn`. */
function steepest(angle: number, turn: number): number {
  return Math.max(0, Math.cos(Math.max(0, angle - turn)));
}
