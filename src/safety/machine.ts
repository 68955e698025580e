import type { RobotState } from "../core/driver.js";
import type { CollisionModel, JointLimits, Limits } from "../core/limits.js";
import { Base } from "./base.js";
import { CollisionGuard } from "./collision-guard.js";
import { EffortJoint } from "./effort-joint.js";
import { plainFault } from "./fault.js";
import { GripperJoint } from "./gripper-joint.js";
import type { Joint } from "./joint.js";
import type { Memory } from "./memory.js";
import type { Motion } from "./motion.js";
import { PositionJoint } from "./position-joint.js";
import { SignalWatch, type Sentry } from "./signal-watch.js";
import type { Tick } from "./tick.js";
import { VelocityJoint } from "./velocity-joint.js";
import type { Fault } from "./verdict.js";

function createJoint(limits: JointLimits, index: number, tick: Tick, memory: Memory): Joint {
  if (limits.mode === "effort") return new EffortJoint(limits, index, tick, memory);
  if (limits.mode === "velocity") return new VelocityJoint(limits, index, tick, memory);
  if (limits.gripper) return new GripperJoint(limits, limits.gripper, index, tick, memory);
  return new PositionJoint(limits, index, tick, memory);
}

/** A robot's joints, base, signals and shape, handled as one. The gate decides what they are to do. */
export class Machine {
  readonly joints: readonly Joint[];
  readonly guard: CollisionGuard | undefined;
  readonly #tick: Tick;
  readonly #base: Base | undefined;
  /** The joints that are not the base's. */
  readonly #steered: readonly Joint[];
  readonly #paced: readonly Motion[];
  readonly #sentries: Sentry[];

  constructor(limits: Limits, model: CollisionModel | undefined, tick: Tick, memory: Memory) {
    this.joints = limits.joints.map((joint, index) => createJoint(joint, index, tick, memory));
    this.#tick = tick;
    this.#base = limits.base && new Base(limits.base, this.joints, tick, memory);
    this.#steered = this.joints.filter((joint) => !this.#base?.joints.includes(joint));
    this.#paced = this.joints.filter((joint) => joint instanceof PositionJoint).map((joint) => joint.motion);
    this.#sentries = (limits.stopSignals ?? []).map((rule) => new SignalWatch(rule, tick, memory));
    if (this.#base?.fence) this.#sentries.push(this.#base.fence);
    this.guard = model && new CollisionGuard(model, this.joints, this.#steered, memory);
  }

  /** Takes the state as new, and says why the robot may not be armed in it. */
  inspect(state: RobotState, nowSeconds: number): Fault | null {
    this.#tick.reset(nowSeconds);
    for (const { reading } of this.joints) {
      reading.reset();
      reading.update(state);
    }
    for (const sentry of this.#sentries) {
      sentry.freshness.reset();
      sentry.observe(state);
    }
    let fault = this.#outsideFault(state);
    for (const joint of this.joints) fault ??= joint.watch.refusal();
    return fault;
  }

  arm(holding: boolean): void {
    for (const joint of this.joints) joint.arm(holding);
    this.#base?.arm();
    this.guard?.arm();
  }

  observe(state: RobotState, nowSeconds: number): void {
    this.#tick.advance(nowSeconds, this.#paced);
    for (const joint of this.joints) joint.observe(state);
    for (const sentry of this.#sentries) sentry.observe(state);
  }

  /** Why the robot must stop. */
  fault(state: RobotState, countHeat: boolean): Fault | null {
    let fault = this.#outsideFault(state);
    for (const joint of this.joints) fault ??= joint.watch.fault(countHeat);
    return fault;
  }

  /** Plans this tick's motion: toward what the joints want, or else to their goals or to rest. */
  plan(following: boolean): void {
    for (const joint of this.#steered) {
      if (following) joint.follow();
      else joint.rest();
    }
    this.#base?.drive(following);
  }

  #outsideFault(state: RobotState): Fault | null {
    let fault = state.fault && plainFault("driver", state.fault.joint, state.fault.message);
    for (const sentry of this.#sentries) fault ??= sentry.fault();
    return fault;
  }
}
