import type { BaseDrive, BaseLimits } from "../core/limits.js";
import { emptySweep, extendSweep, Fence } from "./fence.js";
import type { Joint } from "./joint.js";
import type { Memory } from "./memory.js";
import { clamp } from "./numbers.js";
import { RecentRange } from "./recent-range.js";
import type { Tick } from "./tick.js";
import { Engaged } from "./verdict.js";

/** The names of the two joints that move a base. */
export function drivenJoints(drive: BaseDrive): [string, string] {
  return drive.kind === "wheels" ? [drive.left, drive.right] : [drive.linear, drive.angular];
}

/** What a unit of each joint's velocity adds to the base's linear and angular velocity. */
function kinematicsOf(drive: BaseDrive): { linear: [number, number]; angular: [number, number] } {
  if (drive.kind === "twist") return { linear: [1, 0], angular: [0, 1] };
  const turn = drive.wheelRadius / drive.wheelSeparation;
  return { linear: [drive.wheelRadius / 2, drive.wheelRadius / 2], angular: [-turn, turn] };
}

/**
 * Limits a mobile base as a whole, by rewriting what its two joints want into what they may do this tick.
 * The base's own limits scale both alike, so that it keeps to its curve as it slows.
 */
export class Base {
  readonly joints: readonly Joint[];
  readonly fence: Fence | undefined;
  readonly #limits: BaseLimits;
  readonly #tick: Tick;
  readonly #kinematics: ReturnType<typeof kinematicsOf>;
  readonly #recentLinear: RecentRange;
  readonly #recentAngular: RecentRange;
  /** What the commands already sent can have added to the measured pose. */
  readonly #unseen = emptySweep();
  readonly #sweep = emptySweep();

  constructor(limits: BaseLimits, joints: readonly Joint[], tick: Tick, memory: Memory) {
    this.joints = drivenJoints(limits.drive).flatMap((name) => joints.filter((joint) => joint.limits.name === name));
    this.fence = limits.fence && new Fence(limits.fence, tick, memory);
    this.#limits = limits;
    this.#tick = tick;
    this.#kinematics = kinematicsOf(limits.drive);
    this.#recentLinear = new RecentRange(tick, memory);
    this.#recentAngular = new RecentRange(tick, memory);
    memory.keep(this.#unseen);
  }

  arm(): void {
    this.#recentLinear.reset(0);
    this.#recentAngular.reset(0);
    Object.assign(this.#unseen, emptySweep());
  }

  /** Moves both joints by a tick, toward what they want or else to rest. */
  drive(following: boolean): void {
    const first = this.joints[0];
    const second = this.joints[1];
    const wantedA = following ? first.wanted : 0;
    const wantedB = following ? second.wanted : 0;
    const a = clamp(wantedA, -first.limits.velocity, first.limits.velocity);
    const b = clamp(wantedB, -second.limits.velocity, second.limits.velocity);
    const { linearVelocity, angularVelocity } = this.#limits;
    const over = Math.max(
      1,
      Math.abs(this.#linear(a, b)) / linearVelocity,
      Math.abs(this.#angular(a, b)) / angularVelocity,
    );
    this.#updateUnseen();

    this.#stepToward(a / over, b / over, this.#tick.seconds);
    let engaged = first.wanted === wantedA && second.wanted === wantedB ? 0 : Engaged.base;
    if (!this.#staysInside()) {
      engaged |= Engaged.fence;
      // Turning on the spot is how a base gets away from the fence.
      const { angular } = this.#kinematics;
      const spin = this.#angular(a, b) / over / this.#angular(angular[0], angular[1]);
      this.#stepToward(spin * angular[0], spin * angular[1], this.#tick.seconds);
      // The base ran on while a tick was late, so this braking makes up for all of that time.
      if (!this.#staysInside()) this.#stepToward(0, 0, this.#tick.elapsedSeconds);
    }

    this.#recentLinear.add(this.#linear(first.wanted, second.wanted));
    this.#recentAngular.add(this.#angular(first.wanted, second.wanted));
    for (const joint of this.joints) {
      joint.motion.velocity = joint.wanted;
      joint.engaged = engaged;
    }
  }

  #linear(a: number, b: number): number {
    return this.#kinematics.linear[0] * a + this.#kinematics.linear[1] * b;
  }

  #angular(a: number, b: number): number {
    return this.#kinematics.angular[0] * a + this.#kinematics.angular[1] * b;
  }

  /** The least time in which the joints' velocities can change by this much. */
  #secondsToChange(a: number, b: number): number {
    return Math.max(
      Math.abs(a) / this.joints[0].limits.acceleration,
      Math.abs(b) / this.joints[1].limits.acceleration,
      Math.abs(this.#linear(a, b)) / this.#limits.linearAcceleration,
      Math.abs(this.#angular(a, b)) / this.#limits.angularAcceleration,
    );
  }

  #stepToward(a: number, b: number, seconds: number): void {
    const first = this.joints[0];
    const second = this.joints[1];
    const changeA = a - first.motion.velocity;
    const changeB = b - second.motion.velocity;
    const needed = this.#secondsToChange(changeA, changeB);
    const shareLeft = needed > seconds ? 1 - seconds / needed : 0;
    first.wanted = a - changeA * shareLeft;
    second.wanted = b - changeB * shareLeft;
  }

  #updateUnseen(): void {
    const linear = this.#recentLinear;
    const angular = this.#recentAngular;
    const unseen = this.#unseen;
    linear.age();
    angular.age();
    if (this.fence?.freshness.fresh) {
      const { latencySeconds } = this.#tick.timing;
      unseen.forwardMetres = Math.max(0, linear.high) * latencySeconds;
      unseen.backwardMetres = Math.max(0, -linear.low) * latencySeconds;
      unseen.turnRadians = Math.max(angular.high, -angular.low) * latencySeconds;
    } else {
      extendSweep(unseen, linear.newest, angular.newest, this.#tick.elapsedSeconds);
    }
  }

  /** Whether the base could take the step that its joints now want, and still brake inside the fence. */
  #staysInside(): boolean {
    if (this.fence === undefined) return true;
    const a = this.joints[0].wanted;
    const b = this.joints[1].wanted;
    // Braking averages half the speed.
    const seconds = this.#tick.timing.heldSeconds + this.#secondsToChange(a, b) / 2;
    extendSweep(Object.assign(this.#sweep, this.#unseen), this.#linear(a, b), this.#angular(a, b), seconds);
    return this.fence.allows(this.#sweep);
  }
}
