import type { Limits } from "../../../core/limits.js";
import { clamp } from "../../../core/numbers.js";
import type { Random } from "../../../core/random.js";
import { jointRanges, type Randomization } from "../randomization.js";
import type { Chance } from "./chance.js";
import { DelayLine } from "./delay-line.js";

/** What becomes of a command on its way to the actuators: loss, delay, a wrong zero and backlash. */
export class CommandPath {
  readonly arrays: readonly Float64Array[];
  readonly #line: DelayLine;
  /** The last command that was not lost. */
  readonly #sent: Float64Array;
  readonly #delivered: Float64Array;
  /** Half of each joint's backlash. */
  readonly #play: Float64Array;
  readonly #lostShare = new Float64Array(1);

  constructor(
    private readonly limits: Limits,
    private readonly ranges: Randomization,
    private readonly offsets: Float64Array,
    private readonly chance: Chance,
  ) {
    const joints = limits.joints.length;
    this.#line = new DelayLine(joints, ranges.delay[1] * limits.rate);
    [this.#sent, this.#delivered, this.#play] = [0, 1, 2].map(() => new Float64Array(joints));
    this.arrays = [...this.#line.arrays, this.#sent, this.#delivered, this.#play, this.#lostShare];
  }

  draw(random: Random): void {
    const { limits, ranges } = this;
    this.#line.delayBy(random.uniform(...ranges.delay) * limits.rate);
    this.#lostShare[0] = random.uniform(...ranges.droppedTicks);
    this.#play.set(jointRanges(ranges, "backlash", limits).map((range) => random.uniform(...range) / 2));
  }

  /** Starts an episode as if `command` had always been given. */
  begin(command: ArrayLike<number>): void {
    this.#sent.set(command);
    this.#line.fill(command);
    this.offsets.forEach((offset, joint) => (this.#delivered[joint] = command[joint] + offset));
  }

  /** Takes this tick's command, and returns what reaches the actuators. */
  pass(command: ArrayLike<number>): Float64Array {
    const delivered = this.#delivered;
    if (!this.chance.happens(this.#lostShare[0])) this.#sent.set(command);
    this.#line.add(this.#sent);
    for (let joint = 0; joint < delivered.length; joint++) {
      const arrived = this.#line.blended(joint);
      const driven = arrived + this.offsets[joint];
      const slack = clamp(delivered[joint], driven - this.#play[joint], driven + this.#play[joint]);
      delivered[joint] = this.limits.joints[joint].mode === "position" ? slack : arrived;
    }
    return delivered;
  }
}
