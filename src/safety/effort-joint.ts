import type { EffortJointLimits } from "../core/limits.js";
import { Joint } from "./joint.js";
import { clamp, excess } from "./numbers.js";
import { Engaged } from "./verdict.js";

/**
 * How many delays each of the three loops takes to respond: speed, position, and learning the load.
 * They stay stable while full effort gives up to twice the stated acceleration.
 */
const SPEED_DELAYS = 3;
const POSITION_DELAYS = 12;
const LOAD_DELAYS = 12;

/**
 * A joint that is told how hard to push. Its speed and position can be limited only by feedback: as it nears the
 * speed that it could just stop from, the effort allowed that way falls to zero and then reverses.
 */
export class EffortJoint extends Joint<EffortJointLimits> {
  /** This tick's effort, before its rate limit. */
  effort = 0;
  /** Recent commands, averaged: what it takes to bear the joint's weight. */
  bearing = 0;
  relaxed = false;

  get commandedVelocity(): number {
    return 0;
  }

  get atRest(): boolean {
    return Math.abs(this.reading.velocity) < this.thresholds.stillSpeed;
  }

  get arrived(): boolean {
    return this.atRest && this.nearGoal;
  }

  override setGoal(goal: number): void {
    super.setGoal(goal);
    this.relaxed = false;
  }

  /** What overloads it may be an obstacle, so it starts again from no effort. If it is weight, the joint sags. */
  override relax(): void {
    if (this.relaxed || !this.watch.pushing) return;
    this.relaxed = true;
    this.bearing = 0;
  }

  follow(): void {
    this.#push(this.wantedWithin(-this.limits.effort, this.limits.effort, Engaged.effort));
  }

  rest(): void {
    const distance = Number.isNaN(this.goal) ? 0 : this.goal - this.reading.position;
    const { slowSpeed } = this.thresholds;
    this.#holdVelocity(clamp(this.#stoppableSpeed(distance), -slowSpeed, slowSpeed));
  }

  protected firstValue(holding: boolean): number {
    this.bearing = holding ? this.value : 0;
    return this.bearing;
  }

  protected locate(): void {
    const { tick, motion, reading } = this;
    if (tick.stalled && tick.elapsedSeconds > tick.timing.commandTimeoutSeconds) this.value = 0;
    this.bearing += (this.value - this.bearing) * (tick.seconds / (LOAD_DELAYS * this.#delaySeconds));
    // A wild reading must not give the collision guard an endless braking path to search.
    motion.velocity = clamp(reading.velocity, -this.thresholds.overspeed, this.thresholds.overspeed);
    motion.position = reading.position + motion.velocity * POSITION_DELAYS * this.#delaySeconds;
  }

  protected brake(): void {
    this.#holdVelocity(0);
  }

  protected nextValue(): number {
    const step = this.limits.effortRate * this.tick.seconds;
    const value = clamp(this.effort, this.value - step, this.value + step);
    if (value !== this.effort) this.engaged |= Engaged.effortRate;
    return value;
  }

  /** From a measurement to the full effect of the answer to it. */
  get #delaySeconds(): number {
    const { latencySeconds, periodSeconds } = this.tick.timing;
    return latencySeconds + periodSeconds + this.limits.effort / this.limits.effortRate;
  }

  /** Effort per unit of speed. */
  get #damping(): number {
    return this.limits.effort / (this.limits.acceleration * SPEED_DELAYS * this.#delaySeconds);
  }

  /** Fastest speed from which it can still stop within `distance`, braking late and at half strength. Signed. */
  #stoppableSpeed(distance: number): number {
    const deceleration = this.limits.acceleration / 2;
    const lateSpeed = deceleration * POSITION_DELAYS * this.#delaySeconds;
    return Math.sign(distance) * (Math.sqrt(lateSpeed ** 2 + 2 * deceleration * Math.abs(distance)) - lateSpeed);
  }

  #holdVelocity(velocity: number): void {
    this.#push(this.bearing + this.#damping * (velocity - this.reading.velocity));
  }

  #push(effort: number): void {
    const { position, velocity, freshness } = this.reading;
    // Feedback on a frozen measurement would run away, and so might any steady push.
    if (freshness.stale) {
      this.effort = 0;
      return;
    }
    const { low, high } = this.range;
    const speed = excess(position, low, high) === 0 ? this.limits.velocity : this.thresholds.creepSpeed;
    const fastest = clamp(this.#stoppableSpeed(high - position), -speed, speed);
    const slowest = clamp(this.#stoppableSpeed(low - position), -speed, speed);
    const ceiling = this.#damping * (fastest - velocity) + Math.min(0, this.bearing);
    const floor = this.#damping * (slowest - velocity) + Math.max(0, this.bearing);
    // Where the two cross, the one that bears the weight wins.
    const allowed =
      this.bearing < 0 ? Math.min(Math.max(effort, floor), ceiling) : Math.max(Math.min(effort, ceiling), floor);
    if (allowed !== effort) {
      const nearBound = Math.abs(allowed < effort ? fastest : slowest) < speed;
      this.engaged |= nearBound ? Engaged.position : Engaged.velocity;
    }
    this.effort = clamp(allowed, -this.limits.effort, this.limits.effort);
    this.motion.velocity += (this.effort - this.bearing) / this.#damping;
  }
}
