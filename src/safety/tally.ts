import type { Joint } from "./joint.js";
import type { Memory } from "./memory.js";
import { Engaged, type LimitName } from "./verdict.js";

const NAMES = Object.keys(Engaged) as LimitName[];
const BITS = Object.values(Engaged);

/** Which limits engaged this tick, and on how many ticks each has. */
export class Tally {
  readonly engaged: Uint16Array;
  readonly #counts: Float64Array;

  constructor(jointCount: number, memory: Memory) {
    this.engaged = memory.keep(new Uint16Array(jointCount));
    this.#counts = memory.keep(new Float64Array(BITS.length));
  }

  /** The gate's own braking and slow moves are no one's request, so only an obstacle counts against them. */
  count(joints: readonly Joint[], following: boolean): void {
    let any = 0;
    for (let index = 0; index < joints.length; index++) {
      this.engaged[index] = following ? joints[index].engaged : joints[index].engaged & Engaged.collision;
      any |= this.engaged[index];
    }
    for (let limit = 0; limit < BITS.length; limit++) if (any & BITS[limit]) this.#counts[limit]++;
  }

  counts(): Record<LimitName, number> {
    return Object.fromEntries(NAMES.map((name, limit) => [name, this.#counts[limit]])) as Record<LimitName, number>;
  }
}
