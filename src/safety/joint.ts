import type { RobotState } from "../core/driver.js";
import type { JointLimits } from "../core/limits.js";
import { thresholdsOf, type Thresholds } from "./defaults.js";
import type { Memory } from "./memory.js";
import { Motion } from "./motion.js";
import { boundsOf, clamp } from "./numbers.js";
import { Reading } from "./reading.js";
import { RecentRange } from "./recent-range.js";
import type { Tick } from "./tick.js";
import { Engaged } from "./verdict.js";
import { Watch } from "./watch.js";

/**
 * What all modes share. On each tick a joint gets `observe`, then `follow` or `rest`, then `veto` if that would end
 * in a collision, and last `commit`.
 */
export abstract class Joint<Limits extends JointLimits = JointLimits> {
  /** The last command. */
  value = 0;
  /** What `follow` aims for. */
  wanted = 0;
  /** Where `rest` takes the joint. NaN for wherever it can stop. */
  goal = NaN;
  engaged = 0;
  /** The joint's motion at the start of this tick, and at its end. */
  readonly before: Motion;
  readonly motion: Motion;
  readonly reading: Reading;
  readonly watch: Watch;
  readonly recent: RecentRange;
  readonly range: { readonly low: number; readonly high: number };
  protected readonly thresholds: Thresholds;

  constructor(
    readonly limits: Limits,
    index: number,
    protected readonly tick: Tick,
    memory: Memory,
  ) {
    const [low, high] = boundsOf(limits.position);
    const jerk = "jerk" in limits ? limits.jerk : undefined;
    this.range = { low, high };
    this.thresholds = thresholdsOf(limits);
    this.motion = memory.keep(new Motion(limits.acceleration, jerk));
    this.before = this.motion.blank();
    this.reading = new Reading(limits, index, tick, memory);
    this.watch = new Watch(limits, this.thresholds, this.reading, memory);
    this.recent = new RecentRange(tick, memory);
    memory.keep(this);
  }

  /** The speed at which it is being driven. */
  abstract get commandedVelocity(): number;
  /** Whether it has finished braking, long enough ago for its measurements to show it. */
  abstract get atRest(): boolean;
  /** Whether it has come to rest at `goal`. */
  abstract get arrived(): boolean;

  /** Takes over the joint where it is measured. `holding` says that its output is on, under the last command. */
  arm(holding: boolean): void {
    this.motion.halt();
    this.value = this.firstValue(holding);
    this.recent.reset(this.value);
    this.watch.reset();
    this.setGoal(NaN);
  }

  observe(state: RobotState): void {
    this.engaged = 0;
    this.reading.update(state);
    this.recent.age();
    if (this.tick.stalled) this.motion.halt();
    this.locate();
    this.before.copy(this.motion);
    if (this.reading.freshness.fresh) this.watch.update();
  }

  setGoal(goal: number): void {
    this.goal = clamp(goal, this.range.low, this.range.high);
  }

  /** Stops pushing against whatever has blocked the robot. A velocity joint has stopped pushing once it has braked. */
  relax(): void {}

  /** Takes back this tick's `follow` or `rest`, and brakes instead. */
  veto(): void {
    this.motion.copy(this.before);
    this.brake();
    this.engaged |= Engaged.collision;
  }

  commit(): void {
    this.value = this.nextValue();
    this.recent.add(this.value);
  }

  abstract follow(): void;
  /** Moves slowly to `goal`, or with none brakes and holds. */
  abstract rest(): void;

  protected abstract firstValue(holding: boolean): number;
  /** Brings `motion`, and what the watch is to judge, up to date with the reading. */
  protected abstract locate(): void;
  protected abstract brake(): void;
  protected abstract nextValue(): number;

  /** `wanted` within a range, with `limit` noted if that changes it. */
  protected wantedWithin(low: number, high: number, limit: number): number {
    const allowed = clamp(this.wanted, low, high);
    if (allowed !== this.wanted) this.engaged |= limit;
    return allowed;
  }

  /** Whether the measured position is as good as at `goal`, as it is when there is none. */
  protected get nearGoal(): boolean {
    return !(Math.abs(this.goal - this.reading.position) > this.thresholds.nearDistance);
  }

  /** Notes which limit keeps `motion` from changing speed sooner. */
  protected noteRamp(): void {
    this.engaged |= this.motion.easing ? Engaged.jerk : Engaged.acceleration;
  }
}
