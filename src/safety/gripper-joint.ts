import type { GripperLimits, MotionJointLimits } from "../core/limits.js";
import type { Memory } from "./memory.js";
import { PositionJoint } from "./position-joint.js";
import type { Tick } from "./tick.js";
import { Engaged } from "./verdict.js";

/** A position joint for which being blocked while closing is a grasp. */
export class GripperJoint extends PositionJoint {
  /** Where the jaws met an object. NaN while they are free. */
  contact = NaN;
  /** 1 if it closes toward higher positions, else -1. */
  readonly #closing: number;
  readonly #squeeze: number;

  constructor(limits: MotionJointLimits, gripper: GripperLimits, index: number, tick: Tick, memory: Memory) {
    super(limits, index, tick, memory);
    this.#closing = gripper.closes === "high" ? 1 : -1;
    this.#squeeze = gripper.squeeze;
  }

  /** Re-arming must not drop what it holds. */
  protected override firstValue(holding: boolean): number {
    const past = this.#closing * (this.value - this.reading.position);
    if (holding && past > 0 && past <= this.#squeeze + this.thresholds.followingError) return this.value;
    this.contact = NaN;
    return super.firstValue(holding);
  }

  protected override locate(): void {
    super.locate();
    const { position } = this.reading;
    const { followingError } = this.thresholds;
    const heldBack = -this.#closing * this.watch.followingError;
    if (heldBack > 0) this.watch.followingError = 0;
    this.watch.grasping = this.#closing * (this.value - position) > 0;
    // The contact stays put between these two events, so that the goal does not follow noise or sag.
    if (heldBack > followingError) this.contact = position;
    else if (this.#closing * (position - this.contact) > Math.min(this.#squeeze, followingError) / 2)
      this.contact = NaN;
  }

  protected override restrictTarget(): void {
    const past = this.#closing * (this.target - this.contact);
    if (past < 0) this.contact = NaN;
    if (past > this.#squeeze) {
      this.target = this.contact + this.#closing * this.#squeeze;
      this.engaged |= Engaged.grip;
    }
  }
}
