import type { RobotState } from "../../core/driver.js";
import type { JointLimits, Limits } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { deriveSeed, Random } from "../../core/random.js";
import type { Controller, Controls, Wish } from "../loop/controller.js";

/** The share of its speed or effort limit that a joint is given, if it is not told a position. */
const share = 0.2;
/** Short holds show a joint's inertia, and long ones where it settles. */
const holdSeconds = [0.1, 0.7] as const;
const returnSeconds = 1;

/** How far a joint goes either way: 0.1 rad or 1 cm, or a tenth of its range. A wheel may turn five times as far. */
function reachOf({ unit, position, mode }: JointLimits): number {
  const usual = unit === "rad" ? 0.1 : 0.01;
  if (position === "continuous") return mode === "position" ? usual : 5 * usual;
  return Math.min(usual, (position[1] - position[0]) / 10);
}

/** One joint's random steps to either side of where it began. */
class Stepper {
  readonly #reach: number;
  readonly #random: Random;
  #centre = NaN;
  #level = 0;
  #heldSeconds = 0;
  #untilSeconds = 0;
  #owesReturn = false;

  constructor(
    readonly index: number,
    private readonly joint: JointLimits,
    private readonly rate: number,
    scale: number,
  ) {
    this.#reach = scale * reachOf(joint);
    this.#random = new Random(deriveSeed(0, "excitation", index));
  }

  begin(): void {
    this.#centre = NaN;
    this.#level = this.#untilSeconds = 0;
    this.#owesReturn = false;
  }

  want(state: RobotState, seconds: number, isEnding: boolean, controls: Controls): number {
    const { joint, index } = this;
    const reach = this.#reach;
    if (Number.isNaN(this.#centre)) {
      const start = joint.mode === "position" ? controls.command.values[index] : state.position[index];
      const isBounded = joint.mode === "position" && joint.position !== "continuous";
      this.#centre = isBounded ? clamp(start, joint.position[0] + reach, joint.position[1] - reach) : start;
    }
    if (seconds >= this.#untilSeconds) this.#draw(seconds, isEnding);
    if (joint.mode === "position") return this.#centre + reach * (isEnding ? 0 : this.#level);
    if (joint.mode !== "effort") return this.#level * Math.min(share * joint.velocity, reach / this.#heldSeconds);

    // Effort alone would let it drift, so a weak spring and damper keep it near.
    const strayed = (state.position[index] - this.#centre) / reach;
    if (Math.abs(strayed) > 3)
      controls.stop(`joint "${joint.name}" strayed from where its moves began`, "out of range");
    const speed = state.velocity[index] / Math.sqrt(share * joint.acceleration * reach);
    return share * joint.effort * (this.#level - strayed - speed);
  }

  #draw(seconds: number, isEnding: boolean): void {
    const { joint } = this;
    const random = this.#random;
    if (this.#owesReturn) this.#level = -this.#level;
    else {
      const slowness = Math.max(
        1,
        (5 * this.#reach) / joint.velocity,
        Math.sqrt((25 * this.#reach) / joint.acceleration) / 2,
      );
      const drawn = holdSeconds[0] * (holdSeconds[1] / holdSeconds[0]) ** random.uniform();
      this.#heldSeconds = Math.max(2, Math.round(slowness * drawn * this.rate)) / this.rate;
      const side = this.#level > 0 === random.uniform() < 0.8 ? -1 : 1;
      this.#level = isEnding ? 0 : side * random.uniform(0.3, 1);
    }
    // Each pulse of speed is followed by its opposite, so that the joint comes back.
    this.#owesReturn = joint.mode === "velocity" && !this.#owesReturn;
    this.#untilSeconds = seconds + this.#heldSeconds - 0.5 / this.rate;
  }
}

/** Small moves of all the chosen joints at once, each with a rhythm of its own. The gate shapes them to its limits. */
export class Excitation implements Controller {
  readonly commander = "script";
  readonly #steppers: readonly Stepper[];
  readonly #wanted: Float64Array;
  readonly #seconds: number;
  #startSeconds = NaN;

  constructor(limits: Limits, joints: readonly number[], { seconds, scale }: { seconds: number; scale: number }) {
    this.#steppers = joints.map((index) => new Stepper(index, limits.joints[index], limits.rate, scale));
    this.#wanted = new Float64Array(limits.joints.length);
    this.#seconds = seconds;
  }

  begin({ command }: Controls): void {
    this.#startSeconds = NaN;
    this.#wanted.set(command.values);
    for (const stepper of this.#steppers) stepper.begin();
  }

  want(state: RobotState, nowSeconds: number, controls: Controls): Wish {
    if (Number.isNaN(this.#startSeconds)) this.#startSeconds = nowSeconds;
    const seconds = nowSeconds - this.#startSeconds;
    if (seconds >= this.#seconds) return "done";
    for (let at = 0; at < this.#steppers.length; at++) {
      const stepper = this.#steppers[at];
      this.#wanted[stepper.index] = stepper.want(state, seconds, seconds > this.#seconds - returnSeconds, controls);
    }
    return this.#wanted;
  }
}
