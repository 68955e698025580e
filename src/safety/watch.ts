import type { JointLimits } from "../core/limits.js";
import { Alarm } from "./alarm.js";
import { HEAT_WARNING_DEGREES, HOLD_SECONDS, type Thresholds } from "./defaults.js";
import { createFault } from "./fault.js";
import type { Memory } from "./memory.js";
import { boundsOf, clamp, excess } from "./numbers.js";
import type { Reading } from "./reading.js";
import type { Fault } from "./verdict.js";

/** The rules on one joint's measurements. */
export class Watch {
  /** The measurement less the nearest recent command. Its joint sets this before each `update`. */
  followingError = 0;
  /** Whether effort is going into a grasp, where it is capped and expected. Its joint sets this too. */
  grasping = false;
  warned = false;
  readonly #limits: JointLimits;
  readonly #thresholds: Thresholds;
  readonly #reading: Reading;
  readonly #low: number;
  readonly #high: number;
  readonly #lagging = new Alarm(HOLD_SECONDS.followingError);
  readonly #speeding = new Alarm(HOLD_SECONDS.overspeed);
  readonly #straying = new Alarm(HOLD_SECONDS.outOfRange);
  readonly #straining = new Alarm(HOLD_SECONDS.overload);
  readonly #warm = new Alarm(HOLD_SECONDS.heat);
  readonly #hot = new Alarm(HOLD_SECONDS.heat);
  readonly #alarms = [this.#lagging, this.#speeding, this.#straying, this.#straining, this.#warm, this.#hot];

  constructor(limits: JointLimits, thresholds: Thresholds, reading: Reading, memory: Memory) {
    this.#limits = limits;
    this.#thresholds = thresholds;
    this.#reading = reading;
    [this.#low, this.#high] = boundsOf(limits.position);
    for (const part of [this, ...this.#alarms]) memory.keep(part);
  }

  /** Whether the joint is blocked or overloaded. */
  get pushing(): boolean {
    return this.#lagging.ringing || this.#straining.ringing;
  }

  reset(): void {
    for (const alarm of this.#alarms) alarm.reset();
    this.warned = false;
  }

  /** Judges a new reading. A quantity that is not measured is NaN, which passes every rule. */
  update(): void {
    const { velocity, effort, load, temperature, freshness } = this.#reading;
    const thresholds = this.#thresholds;
    const seconds = freshness.intervalSeconds;
    const strained = Math.abs(load) > thresholds.load || Math.abs(effort) > thresholds.effort;
    this.#lagging.update(Math.abs(this.followingError) > thresholds.followingError, seconds);
    this.#speeding.update(Math.abs(velocity) > thresholds.overspeed, seconds);
    this.#straying.update(this.#farOutside, seconds);
    this.#straining.update(strained && !this.grasping, seconds);
    this.#warm.update(temperature > thresholds.temperature - HEAT_WARNING_DEGREES, seconds);
    this.#hot.update(temperature > thresholds.temperature, seconds);
  }

  /** Why the joint may not be armed as it is now. */
  refusal(): Fault | null {
    if (this.#reading.freshness.stale) return this.#reading.freshness.fault(this.#limits.name);
    if (this.#farOutside) return this.#rangeFault();
    return this.#reading.temperature > this.#thresholds.temperature ? this.#heatFault() : null;
  }

  /** Why the joint must stop. Heat does not count while parking, since parking is how a robot gets to cool. */
  fault(countHeat: boolean): Fault | null {
    if (this.#reading.freshness.stale) return this.#reading.freshness.fault(this.#limits.name);
    if (this.#lagging.ringing) return this.#followingFault();
    if (this.#speeding.ringing) return this.#speedFault();
    if (this.#straying.ringing) return this.#rangeFault();
    if (this.#straining.ringing) return this.#loadFault();
    return countHeat && this.#hot.ringing ? this.#heatFault() : null;
  }

  /** Given once each time the joint is armed. */
  takeWarning(): Fault | null {
    if (this.warned || !this.#warm.ringing) return null;
    this.warned = true;
    return this.#heatFault();
  }

  get #farOutside(): boolean {
    return Math.abs(excess(this.#reading.position, this.#low, this.#high)) > this.#thresholds.rangeMargin;
  }

  #followingFault(): Fault {
    const { name, unit, mode } = this.#limits;
    const errorUnit = mode === "position" ? unit : `${unit}/s`;
    const detail = `it is VALUE ${errorUnit} from its command, and the limit is LIMIT. Is something in its way?`;
    return createFault("following error", name, Math.abs(this.followingError), this.#thresholds.followingError, detail);
  }

  #speedFault(): Fault {
    const { name, unit } = this.#limits;
    const detail = `it moves at VALUE ${unit}/s, and the limit is LIMIT`;
    return createFault("overspeed", name, Math.abs(this.#reading.velocity), this.#thresholds.overspeed, detail);
  }

  #rangeFault(): Fault {
    const { name, unit } = this.#limits;
    const { position } = this.#reading;
    const detail = `it is at VALUE ${unit}, too far past its bound of LIMIT. Check its calibration, or move it in by hand.`;
    return createFault("out of range", name, position, clamp(position, this.#low, this.#high), detail);
  }

  #loadFault(): Fault {
    const { name } = this.#limits;
    const { load, effort } = this.#thresholds;
    const measuredLoad = Math.abs(this.#reading.load);
    return measuredLoad > load
      ? createFault("overload", name, measuredLoad, load, "its load is VALUE of full effort, and the limit is LIMIT")
      : createFault(
          "overload",
          name,
          Math.abs(this.#reading.effort),
          effort,
          "its effort is VALUE, and the limit is LIMIT",
        );
  }

  #heatFault(): Fault {
    const detail = "it is at VALUE °C, and stops above LIMIT °C";
    return createFault("heat", this.#limits.name, this.#reading.temperature, this.#thresholds.temperature, detail);
  }
}
