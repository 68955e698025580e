import type { CollisionModel } from "../core/limits.js";
import type { Joint } from "./joint.js";
import type { Memory } from "./memory.js";
import { FOREVER_SECONDS, type Motion } from "./motion.js";

/** The gap kept between capsules. */
const MARGIN_METRES = 0.005;
/** How much closer a pair that is already too close may come, since the way out of a fold is not always straight. */
const GIVE_METRES = 0.002;

interface Link {
  readonly joint: Joint;
  /** The joint's place in the model's poses. */
  readonly index: number;
  readonly reach: number;
  /** For playing its braking out ahead of time. */
  readonly probe: Motion;
}

/**
 * Lets a tick's motion through only if the robot can brake from there without a collision. Braking is then always
 * safe, as that path was checked a tick before. Only the joints that lead into an obstacle are braked, so the rest
 * slide along it.
 */
export class CollisionGuard {
  readonly #model: CollisionModel;
  readonly #links: readonly Link[];
  readonly #pose: Float64Array;
  readonly #gaps: Float64Array;
  /** The gap that each pair is to have: the margin, unless the robot is parking closer than that. */
  readonly #margins: Float64Array;
  /** The least gap that each pair may have for now. For a pair found too close, it rises as they part. */
  readonly #floors: Float64Array;
  /** The floors for this tick. A stall or a shove can leave a pair under its floor, and it must be able to leave. */
  readonly #leastGaps: Float64Array;

  /** `steered` are the joints that it may brake, out of all of `joints`. */
  constructor(model: CollisionModel, joints: readonly Joint[], steered: readonly Joint[], memory: Memory) {
    this.#model = model;
    this.#links = steered.map((joint) => {
      const index = joints.indexOf(joint);
      return { joint, index, reach: model.reach[index], probe: joint.motion.blank() };
    });
    this.#pose = new Float64Array(joints.length);
    this.#gaps = new Float64Array(model.pairs.length);
    this.#leastGaps = new Float64Array(model.pairs.length);
    this.#margins = memory.keep(new Float64Array(model.pairs.length));
    this.#floors = memory.keep(new Float64Array(model.pairs.length));
  }

  arm(): void {
    this.#floors.fill(-Infinity);
    this.keepMargins();
  }

  keepMargins(): void {
    this.#margins.fill(MARGIN_METRES);
  }

  /** Lets each pair come as close as it is at the joints' goals. */
  allowGoals(): void {
    for (const { joint, index } of this.#links) {
      this.#pose[index] = Number.isNaN(joint.goal) ? joint.motion.stopPosition : joint.goal;
    }
    this.#model.measureGaps(this.#pose, this.#gaps);
    this.#gaps.forEach((gap, pair) => {
      this.#margins[pair] = Math.min(MARGIN_METRES, gap - GIVE_METRES);
      this.#floors[pair] = Math.min(this.#floors[pair], this.#margins[pair]);
    });
  }

  /** Vetoes what it must of the joints' motion this tick. Returns whether it did. */
  restrain(): boolean {
    this.#updateFloors();
    for (const { joint, index } of this.#links) this.#pose[index] = joint.motion.stopPosition;
    const endsClear = this.#spareMetres() >= 0;
    if (!endsClear) this.#vetoCulprits();
    if (this.#brakesClear()) return !endsClear;
    for (const { joint } of this.#links) joint.veto();
    return true;
  }

  #updateFloors(): void {
    for (const { joint, index } of this.#links) this.#pose[index] = joint.before.position;
    this.#model.measureGaps(this.#pose, this.#gaps);
    for (let pair = 0; pair < this.#gaps.length; pair++) {
      const gap = this.#gaps[pair];
      this.#floors[pair] = Math.max(this.#floors[pair], Math.min(this.#margins[pair], gap - GIVE_METRES));
      this.#leastGaps[pair] = Math.min(this.#floors[pair], gap);
    }
  }

  /** Starts from every joint braking, and gives each its motion back unless the robot would then stop too close. */
  #vetoCulprits(): void {
    for (const { joint, index } of this.#links) this.#pose[index] = joint.before.stopPosition;
    for (const { joint, index } of this.#links) {
      const braked = this.#pose[index];
      this.#pose[index] = joint.motion.stopPosition;
      if (this.#spareMetres() >= 0) continue;
      this.#pose[index] = braked;
      joint.veto();
    }
  }

  /** Samples the braking path closely enough that nothing can touch between two samples that keep the margin. */
  #brakesClear(): boolean {
    for (const { joint, probe } of this.#links) probe.copy(joint.motion);
    for (;;) {
      let speed = 0;
      for (const { index, reach, probe } of this.#links) {
        this.#pose[index] = probe.position;
        speed += reach * probe.peakSpeed;
      }
      if (speed === 0) return true;
      const spare = this.#spareMetres();
      if (!(spare >= 0)) return false;
      const seconds = Math.min((spare + 2 * MARGIN_METRES) / speed, FOREVER_SECONDS);
      for (const { probe } of this.#links) probe.ramp(0, seconds);
    }
  }

  /** By how much the tightest pair clears its floor at `#pose`. */
  #spareMetres(): number {
    this.#model.measureGaps(this.#pose, this.#gaps);
    let spare = Infinity;
    for (let pair = 0; pair < this.#gaps.length; pair++)
      spare = Math.min(spare, this.#gaps[pair] - this.#leastGaps[pair]);
    return spare;
  }
}
