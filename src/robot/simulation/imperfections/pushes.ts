import type { Limits } from "../../../core/limits.js";
import type { Randomization } from "../randomization.js";
import type { Chance } from "./chance.js";

/** Brief outside forces at random times. */
export class Pushes {
  readonly arrays: readonly Float64Array[];
  /** As `Rig.push` takes it. */
  readonly #push: Float64Array;
  readonly #ticksLeft = new Float64Array(1);

  constructor(
    private readonly limits: Limits,
    private readonly settings: NonNullable<Randomization["pushes"]>,
    private readonly chance: Chance,
  ) {
    this.#push = new Float64Array(limits.joints.length + 2);
    this.arrays = [this.#push, this.#ticksLeft];
  }

  restart(): void {
    this.#ticksLeft[0] = 0;
  }

  /** This tick's push. */
  next(): Float64Array {
    const { rate, joints } = this.limits;
    const { settings, chance } = this;
    const push = this.#push;
    if (chance.happens(1 / (settings.every * rate))) {
      this.#ticksLeft[0] = Math.max(1, Math.round(settings.seconds * rate));
      for (let at = 0; at < push.length; at++)
        push[at] = chance.within(at < joints.length ? settings.joints : settings.base);
    }
    return this.#ticksLeft[0]-- > 0 ? push : push.fill(0);
  }
}
