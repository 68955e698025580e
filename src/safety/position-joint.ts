import type { MotionJointLimits } from "../core/limits.js";
import { Joint } from "./joint.js";
import { clamp, excess } from "./numbers.js";
import { Engaged } from "./verdict.js";

/** A joint that is told where to be. Its commands follow from one another, never from the lagging measurements. */
export class PositionJoint extends Joint<MotionJointLimits> {
  /** Where it is heading this tick. */
  target = 0;
  /**
   * The measured position, less any leap that no joint could make. It relaxes to this, so that a wild reading cannot
   * send a stopped robot across its range.
   */
  believed = 0;
  relaxDue = false;
  relaxed = false;

  get commandedVelocity(): number {
    return this.motion.velocity * this.tick.pace;
  }

  get atRest(): boolean {
    return this.recent.steady && !this.relaxDue;
  }

  get arrived(): boolean {
    return this.atRest && this.value === this.target;
  }

  override arm(holding: boolean): void {
    this.believed = this.reading.position;
    super.arm(holding);
  }

  override setGoal(goal: number): void {
    super.setGoal(goal);
    this.relaxDue = false;
    this.relaxed = false;
  }

  override relax(): void {
    this.relaxDue = !this.relaxed;
  }

  follow(): void {
    this.#approach(this.wantedWithin(this.range.low, this.range.high, Engaged.position), this.limits.velocity);
    if (this.motion.position === this.target) return;
    if (Math.abs(this.motion.velocity) === this.#capped(this.limits.velocity)) this.engaged |= Engaged.velocity;
    else this.noteRamp();
  }

  rest(): void {
    // A joint that is not the blocked one finishes its braking first, so that it is not sent back to where it was.
    if (this.relaxDue && (this.watch.pushing || this.recent.steady)) {
      this.relaxDue = false;
      this.relaxed = true;
      if (!this.reading.freshness.stale && !this.watch.grasping) this.goal = this.#reachable(this.believed);
    }
    if (Number.isNaN(this.goal)) this.#approach(this.motion.stopPosition, this.limits.velocity);
    else this.#approach(this.goal, this.relaxed ? this.limits.velocity : this.thresholds.slowSpeed);
  }

  protected firstValue(_holding: boolean): number {
    this.motion.position = this.reading.position;
    return this.motion.position;
  }

  protected locate(): void {
    const { position } = this.reading;
    const leap = this.thresholds.overspeed * this.tick.elapsedSeconds;
    this.believed = clamp(position, this.believed - leap, this.believed + leap);
    this.watch.followingError = excess(position, this.recent.low, this.recent.high);
  }

  protected brake(): void {
    this.motion.ramp(0, this.tick.pacedSeconds);
  }

  /** Braking ends on a bound only to within rounding, and the command must not pass it even by that. */
  protected nextValue(): number {
    return this.#reachable(this.motion.position);
  }

  /** Lets a gripper keep its target near its jaws. */
  protected restrictTarget(): void {}

  #approach(target: number, speed: number): void {
    this.target = target;
    this.restrictTarget();
    this.target = this.#reachable(this.target);
    this.motion.approach(this.target, this.#capped(speed), this.tick.pacedSeconds);
  }

  /** A joint found outside its range may only creep. */
  #capped(speed: number): number {
    return excess(this.value, this.range.low, this.range.high) === 0 ? speed : this.thresholds.creepSpeed;
  }

  /** Within the range, or at least no further outside it than the last command. */
  #reachable(position: number): number {
    return clamp(position, Math.min(this.range.low, this.value), Math.max(this.range.high, this.value));
  }
}
