import type { Driver, RobotState } from "../../core/driver.js";
import { type EnvironmentSpec, Outcome, type Step } from "../../core/environment.js";
import { InputError, ReinsError } from "../../core/errors.js";
import type { JointLimits, JointMode } from "../../core/limits.js";
import type { Fault } from "../../safety/verdict.js";
import { poseValues, type RobotDescription } from "../description/description.js";
import type { Wish } from "./controller.js";
import { Loop, type LoopParts } from "./loop.js";
import { goHome } from "./moves.js";
import { stopOnProcessEvents } from "./process-stops.js";

/** Long enough to bridge the gaps of a caller that is slower than the loop, and short enough for a silent one. */
const targetLifeSeconds = 0.25;

type Namer = (joint: string, quantity: JointMode) => string;

function unitOf({ unit }: JointLimits, quantity: JointMode): string {
  return { position: unit, velocity: `${unit}/s`, effort: unit === "rad" ? "N m" : "N" }[quantity];
}

function rangeOf(joint: JointLimits): readonly [number, number] {
  if (joint.mode === "effort") return [-joint.effort, joint.effort];
  if (joint.mode === "velocity") return [-joint.velocity, joint.velocity];
  return joint.position === "continuous" ? [-Infinity, Infinity] : joint.position;
}

/**
 * A gated robot with no task. It observes positions and then speeds, and an action is each joint's target in SI units.
 * There is no reward, and only a stop ends an episode.
 */
export class JointEnvironment {
  readonly spec: EnvironmentSpec;
  readonly #loop: Loop;
  readonly #driver: Driver;
  readonly #home: readonly number[];
  readonly #measures: readonly ("position" | "velocity")[];
  readonly #targets: Float64Array;
  readonly #lifeSeconds: number;
  readonly #step: Step;
  readonly #detach: () => void;

  #following: Promise<void> | null = null;
  #mustLetGo = false;
  #hasNews = false;
  #lapsesAt = -Infinity;
  #isClosed = false;

  constructor(robot: RobotDescription, parts: LoopParts, nameOf: Namer) {
    const { name, joints, rate } = robot;
    this.#driver = parts.driver;
    this.#measures = (["position", "velocity"] as const).filter((kind) => parts.driver.spec.measures.includes(kind));
    const seen = this.#measures.flatMap((quantity) => joints.map((joint) => [joint, quantity] as const));
    const observation = {
      names: seen.map(([joint, quantity]) => nameOf(joint.name, quantity)),
      units: seen.map(([joint, quantity]) => unitOf(joint, quantity)),
      low: seen.map(() => -Infinity),
      high: seen.map(() => Infinity),
    };
    const action = {
      names: joints.map((joint) => nameOf(joint.name, joint.mode)),
      units: joints.map((joint) => unitOf(joint, joint.mode)),
      low: joints.map((joint) => rangeOf(joint)[0]),
      high: joints.map((joint) => rangeOf(joint)[1]),
    };
    const source = { kind: "joints" };
    this.spec = { name, source, copies: 1, observation, action, periodSeconds: 1 / rate, versions: {} };
    this.#home = poseValues(robot, robot.home ?? {});
    this.#targets = new Float64Array(joints.length);
    this.#lifeSeconds = Math.max(targetLifeSeconds, 1.5 / rate);
    const observations = new Float32Array(seen.length);
    this.#step = { observations, rewards: new Float32Array(1), outcomes: new Uint8Array(1), successes: null };
    this.#loop = new Loop(parts);
    this.#detach = stopOnProcessEvents(this.#loop, (signal) => {
      if (!this.#isClosed) void this.close().then(() => process.kill(process.pid, signal));
    });
  }

  get fault(): Fault | null {
    return this.#loop.fault;
  }

  stop(reason: string): void {
    this.#loop.stop(reason);
  }

  async rearm(): Promise<void> {
    await this.#letGo();
    await this.#loop.arm();
    this.#refuseIfStopped();
  }

  /** Moves slowly to the robot file's `home`, if it has one. */
  async reset(): Promise<Float32Array> {
    await this.#letGo();
    await this.#loop.prepare();
    await goHome(this.#loop, this.#home);
    this.#refuseIfStopped();
    return (await this.observe()).observations;
  }

  /** The newest measurements. It refuses old ones, which the gate would not notice while output is off. */
  async observe(): Promise<Step> {
    const { state } = this.#driver;
    const { clock } = this.#loop;
    const patienceSeconds = 4 * this.#lifeSeconds;
    const silentJoint = (): number => state.stampSeconds.findIndex((stamp) => stamp < clock.now() - patienceSeconds);
    if (!this.fault && silentJoint() >= 0) {
      const giveUpAt = clock.now() + patienceSeconds;
      await this.#loop.until(() => silentJoint() < 0 || clock.now() > giveUpAt);
      const joint = this.#loop.gate.limits.joints[silentJoint()];
      if (joint) throw new ReinsError(`Joint "${joint.name}" does not answer. Check its power and its cable.`);
    }
    this.#measures.forEach((quantity, at) => this.#step.observations.set(state[quantity], at * this.#targets.length));
    this.#step.outcomes[0] = this.fault ? Outcome.faulted : Outcome.running;
    return this.#step;
  }

  /** Makes `targets` the goal from the next tick on, arming the robot where it stands if need be. */
  async aim(targets: Float32Array): Promise<void> {
    const size = this.#targets.length;
    if (targets.length !== size) throw new InputError(`Expected ${size} action values, found ${targets.length}.`);
    this.#refuseIfStopped();
    if (this.#loop.gate.status === "disarmed") await this.#loop.arm();
    this.#refuseIfStopped();
    // A good action must not hide one that the gate has yet to refuse.
    if (!this.#hasNews || this.#targets.every(Number.isFinite)) this.#targets.set(targets);
    this.#hasNews = true;
    this.#following ??= this.#loop.control({ want: this.#want }, () => this.#mustLetGo);
  }

  /** Aims, and waits for the tick that sends the command. */
  async step(targets: Float32Array): Promise<Step> {
    if (!this.fault) await this.aim(targets);
    await this.#loop.until(() => !this.#hasNews || this.fault !== null);
    return this.observe();
  }

  /** Forgets the targets, so that the robot brakes and holds. */
  hold(): void {
    this.#hasNews = false;
    this.#lapsesAt = -Infinity;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#loop.close().finally(this.#detach);
  }

  readonly #want = (_state: RobotState, nowSeconds: number): Wish => {
    if (this.#hasNews) this.#lapsesAt = nowSeconds + this.#lifeSeconds;
    this.#hasNews = false;
    return nowSeconds < this.#lapsesAt ? this.#targets : "hold";
  };

  async #letGo(): Promise<void> {
    this.hold();
    this.#mustLetGo = true;
    await this.#following;
    this.#following = null;
    this.#mustLetGo = false;
    await this.#loop.brake();
  }

  #refuseIfStopped(): void {
    if (this.#isClosed) throw new ReinsError("The robot has been closed.");
    if (this.fault) throw new ReinsError(`The robot is stopped: ${this.fault.message}\nCall rearm when it is safe.`);
  }
}
