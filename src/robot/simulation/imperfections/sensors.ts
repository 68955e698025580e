import type { RobotState, Signal } from "../../../core/driver.js";
import type { Limits } from "../../../core/limits.js";
import type { Random } from "../../../core/random.js";
import { jointRanges, type Randomization } from "../randomization.js";
import type { Chance } from "./chance.js";
import { DelayLine } from "./delay-line.js";

const quantities = ["position", "velocity", "effort", "load"] as const;

/** What becomes of the true state on its way to the gate and the policy: delay, loss, a wrong zero, noise and steps. */
export class Sensors {
  readonly arrays: readonly Float64Array[];
  readonly #signals: readonly (readonly [name: string, signal: Signal])[];
  readonly #line: DelayLine;
  /** The true joint quantities and then the signals, end to end. */
  readonly #packed: Float64Array;
  readonly #noise: Float64Array;
  readonly #stepRadians = new Float64Array(1);
  readonly #lostShare = new Float64Array(1);

  constructor(
    private readonly limits: Limits,
    private readonly ranges: Randomization,
    private readonly offsets: Float64Array,
    private readonly chance: Chance,
    readonly reported: RobotState,
  ) {
    this.#signals = [...reported.signals];
    const readings = [...quantities.map((name) => reported[name]), ...this.#signals.map(([, { values }]) => values)];
    this.#packed = new Float64Array(readings.reduce((sum, { length }) => sum + length, 0));
    this.#line = new DelayLine(this.#packed.length, ranges.observationDelay[1] * limits.rate);
    this.#noise = new Float64Array(limits.joints.length);
    const drawn = [this.#noise, this.#stepRadians, this.#lostShare];
    this.arrays = [...this.#line.arrays, ...drawn, ...readings, reported.stampSeconds];
  }

  draw(random: Random): void {
    const { limits, ranges } = this;
    this.#line.delayBy(random.uniform(...ranges.observationDelay) * limits.rate);
    this.#lostShare[0] = random.uniform(...ranges.droppedTicks);
    this.#stepRadians[0] = ranges.encoderSteps ? (2 * Math.PI) / Math.round(random.uniform(...ranges.encoderSteps)) : 0;
    this.#noise.set(jointRanges(ranges, "encoderNoise", limits).map((range) => random.uniform(...range)));
  }

  /** Starts an episode as if the robot had always been in this state. */
  begin(truth: RobotState, nowSeconds: number): void {
    this.#line.fill(this.#pack(truth));
    this.#report(nowSeconds);
  }

  /** Updates `reported`, unless this tick's reply is lost. */
  sense(truth: RobotState, nowSeconds: number): void {
    this.#line.add(this.#pack(truth));
    if (!this.chance.happens(this.#lostShare[0])) this.#report(nowSeconds);
  }

  stamp(seconds: number): void {
    this.reported.stampSeconds.fill(seconds);
    for (const [, signal] of this.#signals) signal.stampSeconds = seconds;
  }

  #pack(truth: RobotState): Float64Array {
    let used = 0;
    const append = (values: Float64Array): void => {
      this.#packed.set(values, used);
      used += values.length;
    };
    for (const name of quantities) append(truth[name]);
    for (const [name] of this.#signals) append(truth.signals.get(name)!.values);
    return this.#packed;
  }

  #report(nowSeconds: number): void {
    const { reported, limits } = this;
    const { position, velocity } = reported;
    let next = 0;
    for (const name of quantities) {
      const values = reported[name];
      for (let at = 0; at < values.length; at++) values[at] = this.#line.blended(next++);
    }
    for (const [, { values }] of this.#signals) {
      for (let at = 0; at < values.length; at++) values[at] = this.#line.nearest(next++);
    }
    for (let joint = 0; joint < position.length; joint++) {
      const error = this.chance.noise(this.#noise[joint]);
      const step = limits.joints[joint].unit === "rad" ? this.#stepRadians[0] : 0;
      const read = position[joint] - this.offsets[joint] + error;
      position[joint] = step ? step * Math.round(read / step) : read;
      // A speed is worked out from the encoder, and so shares its error.
      velocity[joint] += error * limits.rate;
    }
    this.stamp(nowSeconds);
  }
}
