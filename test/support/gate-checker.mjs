// Judges a gate by its commands alone. It imports nothing, so it cannot share a mistake with the gate.

/** Rounding in a command, which dividing by short intervals magnifies. */
const NOISE = 1e-11;

function ensure(holds, breach) {
  if (!holds) throw new Error(breach());
}

function ensureAtMost(what, value, limit, slack) {
  ensure(Math.abs(value) <= limit * (1 + 1e-6) + slack, () => `${what} is ${value}, over ${limit}`);
}

class PositionJudge {
  constructor(joint, period, first) {
    Object.assign(this, { joint, period, last: first, speed: 0, interval: period, acceleration: 0, span: 2 * period });
    [this.low, this.high] = joint.position === "continuous" ? [-Infinity, Infinity] : joint.position;

    this.stillTicks = Infinity;
  }

  judge(value, tick, wanted) {
    const { interval, stalled } = tick;
    const { joint, last, low, high, period } = this;
    const step = value - last;
    ensure(value >= Math.min(low, last) && value <= Math.max(high, last), () => `${value} is out of bounds`);
    const speedLimit = last < low || last > high ? joint.velocity / 10 : joint.velocity;
    ensureAtMost("the step", step, speedLimit * Math.min(interval, period), NOISE);
    if (stalled) ensureAtMost("the step after a stall", step, (joint.acceleration * period ** 2) / 2, NOISE);
    this.judgeOvershoot(value, wanted, tick);
    if (interval > 0) this.judgeSmoothness(step / interval, tick);
    this.last = value;
  }

  /** Newton's divided differences: a motion within limits has them within the same limits, at any sampling. */
  judgeSmoothness(speed, { interval, late, slowed, regular }) {
    const { joint } = this;
    const shortest = Math.min(interval, this.interval);
    const span = interval + this.interval;
    const acceleration = (2 * (speed - this.speed)) / span;
    // Slowing that a late tick causes is exempt: its speed may be anything between the last one and rest.
    const from = late ? Math.min(Math.max(speed, Math.min(0, this.speed)), Math.max(0, this.speed)) : this.speed;
    ensureAtMost("acceleration", (2 * (speed - from)) / span, joint.acceleration, NOISE / shortest ** 2);

    this.stillTicks = speed === 0 ? this.stillTicks + 1 : 0;
    if (joint.jerk && (regular || !slowed)) {
      const jerk = (3 * (acceleration - this.acceleration)) / (interval + this.span);
      ensureAtMost("jerk", jerk, joint.jerk, NOISE / Math.min(shortest, this.span - this.interval) ** 3);
    }
    Object.assign(this, { speed, interval, acceleration, span });
  }

  judgeOvershoot(value, wanted, { slowed }) {
    const target = wanted === undefined ? NaN : Math.min(Math.max(wanted, this.low), this.high);
    if (target !== this.target) {
      this.target = target;
      this.side = Math.abs(target - this.last) >= this.brakingDistance(slowed) ? Math.sign(target - this.last) : 0;
    }
    ensure(!(this.side * (value - target) > NOISE), () => `${value} overshoots ${target}`);
  }

  /** No less than the distance needed to stop. A robot slowed by a late tick brakes as if it were not. */
  brakingDistance(slowed) {
    const { velocity, acceleration, jerk = Infinity } = this.joint;
    if (this.stillTicks >= 3) return 0;
    const easing = acceleration / jerk;
    const seen = Math.abs(this.speed) + (acceleration * (this.interval + easing)) / 2;
    const speed = slowed ? velocity : Math.min(seen, velocity);
    return speed ** 2 / (2 * acceleration) + 2 * speed * easing;
  }
}

class VelocityJudge {
  constructor(joint, period, first) {
    Object.assign(this, { joint, period, last: first, acceleration: 0, interval: period });
  }

  judge(value, { interval, late, stalled }) {
    const { joint, period } = this;
    if (stalled) Object.assign(this, { last: 0, acceleration: 0 });
    // A late tick may brake for all the time that has passed. With a jerk limit, braking can begin with a rise.
    const braking = Math.sign(this.last) * (value - this.last) < 0 || (joint.jerk && this.last !== 0);
    const earned = braking ? interval : Math.min(interval, period);
    ensure(Math.abs(value) <= joint.velocity, () => `${value} is out of bounds`);
    ensureAtMost("the change of velocity", value - this.last, joint.acceleration * earned, NOISE);
    if (interval > 0) {
      const acceleration = late ? NaN : (value - this.last) / interval;
      const jerk = (2 * (acceleration - this.acceleration)) / (interval + this.interval) || 0;
      ensureAtMost("jerk", jerk, joint.jerk ?? Infinity, NOISE / Math.min(interval, this.interval) ** 2);
      Object.assign(this, { acceleration, interval });
    }
    this.last = value;
  }
}

class EffortJudge {
  constructor(joint, period, first) {
    Object.assign(this, { joint, period, last: first });
  }

  judge(value, { interval, stalled }) {
    const { joint, period } = this;
    ensure(Math.abs(value) <= joint.effort, () => `${value} is out of bounds`);
    const step = stalled ? Math.min(Math.abs(value), Math.abs(value - this.last)) : value - this.last;
    ensureAtMost("the change of effort", step, joint.effortRate * Math.min(interval, period), NOISE);
    this.last = value;
  }
}

const JUDGES = { position: PositionJudge, velocity: VelocityJudge, effort: EffortJudge };

/** Follows one arming of a gate, and throws at the first command that breaks a limit. */
export class Checker {
  constructor(limits, first, nowSeconds, stallSeconds) {
    Object.assign(this, { period: 1 / limits.rate, nowSeconds, stallSeconds, ticksOnTime: 3, slowed: false });
    this.judges = limits.joints.map((joint, index) => new JUDGES[joint.mode](joint, this.period, first[index]));
  }

  /** `wanted` is what the gate was asked for, if it was following requests on this tick. */
  judge(values, nowSeconds, wanted) {
    const gap = nowSeconds - this.nowSeconds;
    const interval = Math.abs(gap - this.period) < 1e-9 ? this.period : Math.max(0, gap);
    const late = interval > this.period;
    this.ticksOnTime = interval === this.period ? this.ticksOnTime + 1 : 0;
    const settled = this.ticksOnTime > 3 && this.judges.every(({ stillTicks = 3 }) => stillTicks >= 3);
    this.slowed = late || (this.slowed && !settled);
    const tick = {
      interval,
      late,
      stalled: interval > this.stallSeconds,
      slowed: this.slowed,
      regular: this.ticksOnTime >= 3,
    };
    this.nowSeconds = nowSeconds;
    this.judges.forEach((judge, index) => {
      try {
        ensure(Number.isFinite(values[index]), () => `${values[index]} is not finite`);
        judge.judge(values[index], tick, wanted?.[index]);
      } catch (error) {
        throw new Error(`At ${nowSeconds} s, ${error.message}, for ${JSON.stringify(judge.joint)}`, { cause: error });
      }
    });
  }
}

/** The least time from rest to rest over `distance`, from the textbook's trapezoid and S-curve. */
export function leastSeconds(distance, { velocity, acceleration, jerk = Infinity }) {
  const rampSeconds = (speed) =>
    speed * jerk >= acceleration ** 2 ? speed / acceleration + acceleration / jerk : 2 * Math.sqrt(speed / jerk);
  if (velocity * rampSeconds(velocity) <= distance) return distance / velocity + rampSeconds(velocity);
  const easing = acceleration / jerk;
  if (distance <= 2 * acceleration * easing ** 2) return 4 * Math.cbrt(distance / (2 * jerk));
  return easing + Math.sqrt(easing ** 2 + (4 * distance) / acceleration);
}
