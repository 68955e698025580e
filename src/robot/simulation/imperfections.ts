import { z } from "zod";
import { quantity, type Unit } from "../../config/units.js";
import type { RobotState } from "../../core/driver.js";
import type { Limits } from "../../core/limits.js";
import type { Random } from "../../core/random.js";

/** One value, or `[low, high]` to draw from. */
function span(unit: Unit, bounds: z.ZodNumber, otherwise: number) {
  const end = quantity(unit, bounds);
  return z
    .preprocess((written) => (Array.isArray(written) ? written : [written, written]), z.tuple([end, end]))
    .refine(([low, high]) => low <= high, "expected [low, high] with the low end first.")
    .default([otherwise, otherwise]);
}

/** The experiment file's `randomize:` block. Its output is valid input again, which is how a stored one is checked. */
export const randomizeSchema = z
  .strictObject({
    delay: span("s", z.number().min(0).max(1), 0),
    gains: span("", z.number().positive().max(100), 1),
    backlash: span("rad", z.number().min(0).max(0.2), 0),
    calibration: quantity("rad", z.number().min(0).max(0.2)).default(0),
  })
  .prefault({});

export type Randomization = z.output<typeof randomizeSchema>;

/** The ways in which one simulated robot differs from its model for an episode, as a real one would. */
export class Imperfections {
  /** The storage behind all that it remembers: copy it to save, and fill it to restore. */
  readonly values: Float64Array;
  /** What each joint's actuator is multiplied by. The simulator applies these. */
  readonly gains: Float64Array;
  /** The true position less the reported one. */
  readonly offsets: Float64Array;
  /** What reaches the actuators, as of the last `pass`. */
  readonly delivered: Float64Array;
  /** Half of each joint's backlash. */
  readonly #play: Float64Array;
  /** Recent commands, newest first. */
  readonly #queue: Float64Array;
  readonly #delayTicks: Float64Array;
  readonly #limits: Limits;
  readonly #ranges: Randomization;

  constructor(limits: Limits, ranges: Randomization) {
    const joints = limits.joints.length;
    const queued = joints * (Math.floor(ranges.delay[1] * limits.rate) + 2);
    this.values = new Float64Array(4 * joints + queued + 1);
    [this.gains, this.offsets, this.delivered, this.#play] = [0, 1, 2, 3].map((part) =>
      this.values.subarray(part * joints, (part + 1) * joints),
    );
    this.#queue = this.values.subarray(4 * joints, -1);
    this.#delayTicks = this.values.subarray(-1);
    this.#limits = limits;
    this.#ranges = ranges;
  }

  draw(random: Random): void {
    const { delay, gains, backlash, calibration } = this.#ranges;
    this.#delayTicks[0] = random.uniform(...delay) * this.#limits.rate;
    this.#limits.joints.forEach(({ mode, unit }, joint) => {
      const isServo = mode === "position" && unit === "rad";
      this.gains[joint] = random.uniform(...gains);
      this.#play[joint] = isServo ? random.uniform(...backlash) / 2 : 0;
      this.offsets[joint] = isServo ? random.uniform(-calibration, calibration) : 0;
    });
  }

  /** Starts an episode as if `command` had always been given. */
  begin(command: ArrayLike<number>): void {
    this.#queue.forEach((_, at) => (this.#queue[at] = command[at % command.length]));
    this.offsets.forEach((offset, joint) => (this.delivered[joint] = command[joint] + offset));
  }

  /** Takes this tick's command, and updates `delivered`. A delay between two ticks blends their commands. */
  pass(command: ArrayLike<number>): void {
    const queue = this.#queue;
    const joints = command.length;
    const wholeTicks = Math.floor(this.#delayTicks[0]);
    const share = this.#delayTicks[0] - wholeTicks;
    queue.copyWithin(joints, 0).set(command);
    for (let joint = 0; joint < joints; joint++) {
      const newer = queue[wholeTicks * joints + joint];
      const driven = newer + share * (queue[(wholeTicks + 1) * joints + joint] - newer) + this.offsets[joint];
      const play = this.#play[joint];
      this.delivered[joint] = Math.min(driven + play, Math.max(driven - play, this.delivered[joint]));
    }
  }

  /** Turns true positions into reported ones. */
  miscalibrate({ position }: RobotState): void {
    for (let joint = 0; joint < position.length; joint++) position[joint] -= this.offsets[joint];
  }
}
