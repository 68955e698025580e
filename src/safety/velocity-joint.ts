import type { MotionJointLimits } from "../core/limits.js";
import { Joint } from "./joint.js";
import { clamp, excess } from "./numbers.js";
import { Engaged } from "./verdict.js";

/** A joint that is told how fast to go. It keeps off its bounds by its measurements, allowing for their age. */
export class VelocityJoint extends Joint<MotionJointLimits> {
  /** The least and greatest position that the commands already sent can have led to. */
  lowest = 0;
  highest = 0;

  get commandedVelocity(): number {
    return this.value;
  }

  get atRest(): boolean {
    return this.recent.steady && this.value === 0;
  }

  get arrived(): boolean {
    return this.atRest && this.nearGoal;
  }

  /** A wheel has no place to go back to. */
  override setGoal(goal: number): void {
    super.setGoal(this.limits.position === "continuous" ? NaN : goal);
  }

  follow(): void {
    const velocity = this.wantedWithin(-this.limits.velocity, this.limits.velocity, Engaged.velocity);
    const heldBack = this.#drive(velocity, velocity > 0 ? this.range.high : this.range.low);
    if (this.motion.velocity === velocity) return;
    if (heldBack) this.engaged |= Engaged.position;
    else this.noteRamp();
  }

  rest(): void {
    if (this.nearGoal) this.brake();
    else this.#drive(Math.sign(this.goal - this.reading.position) * this.thresholds.slowSpeed, this.goal);
  }

  protected firstValue(): number {
    this.lowest = this.highest = this.#position;
    return 0;
  }

  protected locate(): void {
    const { motion, recent, reading, tick } = this;
    const { latencySeconds, heldSeconds } = tick.timing;
    if (reading.freshness.fresh) {
      this.lowest = this.#position + Math.min(0, recent.low) * latencySeconds;
      this.highest = this.#position + Math.max(0, recent.high) * latencySeconds;
    } else {
      this.lowest += this.value * tick.elapsedSeconds;
      this.highest += this.value * tick.elapsedSeconds;
    }

    const heldDistance = motion.peakSpeed * heldSeconds;
    motion.position = motion.velocity > 0 ? this.highest + heldDistance : this.lowest - heldDistance;
    // The joint ran on while this tick was late. If it needs to brake, it makes up for the braking that it missed.
    // One that is turning round counts too, since it goes further than where it comes to rest.
    const slowing = motion.velocity * motion.acceleration < 0;
    if (slowing || excess(motion.stopPosition, this.range.low, this.range.high) !== 0) motion.ramp(0, tick.lateSeconds);
    this.watch.followingError = excess(reading.velocity, recent.low, recent.high);
  }

  protected brake(): void {
    this.motion.ramp(0, this.tick.seconds);
  }

  protected nextValue(): number {
    return clamp(this.motion.velocity, -this.limits.velocity, this.limits.velocity);
  }

  /** A wheel need not report one. */
  get #position(): number {
    return Number.isFinite(this.reading.position) ? this.reading.position : 0;
  }

  /** Heads for `velocity`, but stops short of `wall`. Returns whether the wall, or being out of range, held it back. */
  #drive(velocity: number, wall: number): boolean {
    const { motion, tick } = this;
    const direction = Math.sign(velocity);
    const { heldSeconds } = tick.timing;
    const room = direction > 0 ? wall - this.highest : this.lowest - wall;
    const outside = excess(this.#position, this.range.low, this.range.high) !== 0;
    const speed = Math.min(
      Math.abs(velocity),
      room / (2 * heldSeconds),
      outside ? this.thresholds.creepSpeed : Infinity,
    );
    const usable = room - heldSeconds * Math.max(speed, motion.peakSpeed);
    if (speed <= 0 || usable <= direction * (motion.stopPosition - motion.position)) {
      this.brake();
      return velocity !== 0;
    }
    return motion.approach(motion.position + direction * usable, speed, tick.seconds) || speed < Math.abs(velocity);
  }
}
