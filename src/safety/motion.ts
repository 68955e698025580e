/** Longer than any braking. Finite, so that standing still for it covers no distance. */
export const FOREVER_SECONDS = 1e9;
/** A distance that is only rounding. */
const ROUNDING = 1e-12;
/** Enough halvings of a tick to bring a distance below `ROUNDING`. */
const HALVINGS = 44;

/**
 * A point that moves in continuous time within an acceleration limit and a jerk limit, which may be infinite.
 * Commands are samples of it, so their differences keep within those limits however the ticks fall.
 */
export class Motion {
  position = 0;
  velocity = 0;
  /** Stays 0 where there is no jerk limit, since it can then be anything at once. */
  acceleration = 0;
  readonly #maxAcceleration: number;
  readonly #maxJerk: number;
  #trial: Motion | undefined;

  constructor(maxAcceleration: number, maxJerk = Infinity) {
    this.#maxAcceleration = maxAcceleration;
    this.#maxJerk = maxJerk;
  }

  get atRest(): boolean {
    return this.velocity === 0 && this.acceleration === 0;
  }

  /** Whether jerk, and not acceleration, is what holds it back. */
  get easing(): boolean {
    return this.#maxJerk < Infinity && Math.abs(this.acceleration) < this.#maxAcceleration - ROUNDING;
  }

  /** The highest speed from now on, if it brakes now. */
  get peakSpeed(): number {
    return Math.max(Math.abs(this.velocity), Math.abs(this.#easedVelocity));
  }

  /** Where it comes to rest, if it brakes now. */
  get stopPosition(): number {
    if (this.#maxJerk < Infinity) return this.#stopAfter(0, 0);
    return this.position + (this.velocity * Math.abs(this.velocity)) / (2 * this.#maxAcceleration);
  }

  halt(): void {
    this.velocity = 0;
    this.acceleration = 0;
  }

  /** Another motion with the same limits. */
  blank(): Motion {
    return new Motion(this.#maxAcceleration, this.#maxJerk);
  }

  copy(other: Motion): this {
    this.position = other.position;
    this.velocity = other.velocity;
    this.acceleration = other.acceleration;
    return this;
  }

  /** Goes `seconds` along the quickest change to `velocity`, which it then keeps. */
  ramp(velocity: number, seconds: number): void {
    const secondsLeft =
      this.#maxJerk < Infinity ? this.#rampSmoothly(velocity, seconds) : this.#rampSharply(velocity, seconds);
    if (secondsLeft < 0) return;
    this.position += velocity * secondsLeft;
    this.velocity = velocity;
    this.acceleration = 0;
  }

  /**
   * Goes `seconds` along the quickest way to rest at `target`: it pushes toward `speed` until the place where it
   * would stop is the target, and then brakes. Returns whether it braked.
   */
  approach(target: number, speed: number, seconds: number): boolean {
    const shortfall = target - this.stopPosition;
    let pushSeconds = 0;
    if (Math.abs(shortfall) > ROUNDING) {
      const velocity = Math.sign(shortfall) * speed;
      pushSeconds =
        this.#maxJerk < Infinity
          ? this.#searchPush(target, velocity, seconds)
          : Math.min(seconds, this.#solvePush(target, velocity));
      this.ramp(velocity, pushSeconds);
    }
    if (pushSeconds === seconds) return false;
    this.ramp(0, seconds - pushSeconds);
    if (this.atRest) this.position = target;
    return true;
  }

  /** The velocity reached by taking acceleration to zero as fast as jerk allows. */
  get #easedVelocity(): number {
    return this.velocity + (this.acceleration * Math.abs(this.acceleration)) / (2 * this.#maxJerk);
  }

  /** Returns the seconds left over, negative if `velocity` was not reached. */
  #rampSharply(velocity: number, seconds: number): number {
    const change = velocity - this.velocity;
    const needed = Math.abs(change) / this.#maxAcceleration;
    const spent = Math.min(needed, seconds);
    const gain = Math.sign(change) * this.#maxAcceleration * spent;
    this.position += (this.velocity + gain / 2) * spent;
    this.velocity += gain;
    return seconds - needed;
  }

  /** As `#rampSharply`, in three phases: acceleration rises to a peak, stays there if that is its limit, and falls. */
  #rampSmoothly(velocity: number, seconds: number): number {
    const jerk = this.#maxJerk;
    const direction = velocity < this.#easedVelocity ? -1 : 1;
    const squaredPeak = Math.max(0, direction * jerk * (velocity - this.velocity) + this.acceleration ** 2 / 2);
    const peak = Math.min(Math.sqrt(squaredPeak), this.#maxAcceleration);
    const rise = (peak - direction * this.acceleration) / jerk;
    const stay = (squaredPeak - peak ** 2) / (jerk * this.#maxAcceleration);
    const fall = peak / jerk;
    this.#integrate(direction * jerk, Math.min(rise, seconds));
    this.#integrate(0, Math.min(stay, seconds - rise));
    this.#integrate(-direction * jerk, Math.min(fall, seconds - rise - stay));
    return seconds - rise - stay - fall;
  }

  #integrate(jerk: number, seconds: number): void {
    const t = Math.max(0, seconds);
    this.position += t * (this.velocity + t * (this.acceleration / 2 + (t * jerk) / 6));
    this.velocity += t * (this.acceleration + (t * jerk) / 2);
    this.acceleration += t * jerk;
  }

  /** How long to push before braking, with no jerk limit: a ramp to the top speed, and any cruise at it. */
  #solvePush(target: number, velocity: number): number {
    const direction = Math.sign(velocity);
    const distance = direction * (target - this.position);
    const start = direction * this.velocity;
    const top = Math.min(Math.abs(velocity), Math.sqrt(this.#maxAcceleration * distance + start ** 2 / 2));
    const rampSeconds = Math.abs(top - start) / this.#maxAcceleration;
    const cruise = distance - ((start + top) / 2) * rampSeconds - top ** 2 / (2 * this.#maxAcceleration);
    return rampSeconds + Math.max(0, cruise) / top;
  }

  /** How much of `seconds` to push for, with a jerk limit. A longer push stops further on, so halving finds it. */
  #searchPush(target: number, velocity: number, seconds: number): number {
    let short = 0;
    let step = seconds;
    for (let halving = 0; halving < HALVINGS && short < seconds; halving++, step /= 2) {
      if ((target - this.#stopAfter(velocity, short + step)) * velocity >= 0) short += step;
    }
    return short;
  }

  #stopAfter(velocity: number, pushSeconds: number): number {
    const trial = (this.#trial ??= this.blank()).copy(this);
    trial.ramp(velocity, pushSeconds);
    trial.ramp(0, FOREVER_SECONDS);
    return trial.position;
  }
}
