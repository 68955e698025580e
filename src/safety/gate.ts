import type { RobotState, SafeCommand } from "../core/driver.js";
import { InputError } from "../core/errors.js";
import type { CollisionModel, Limits } from "../core/limits.js";
import { Alarm } from "./alarm.js";
import { checkLimits } from "./check-limits.js";
import { timingOf } from "./defaults.js";
import { createFault, plainFault } from "./fault.js";
import type { Joint } from "./joint.js";
import { Machine } from "./machine.js";
import { Memory } from "./memory.js";
import { Tally } from "./tally.js";
import { Tick } from "./tick.js";
import type { Arming, Fault, LimitName, Rule, Verdict } from "./verdict.js";
import { readWanted } from "./wanted.js";

export interface GateOptions {
  /** The driver's timeout, or else the one that the robot file names. Velocity and effort joints need one. */
  readonly commandTimeoutSeconds: number | null;
  readonly collisionModel?: CollisionModel;
}

export type Move = "none" | "moving" | "arrived" | "interrupted";

export interface SavedGate {
  readonly version: number;
  readonly verdict: Verdict["kind"];
  readonly fault: Fault | null;
  readonly move: Move;
  readonly memory: string;
}

const SAVED_VERSION = 1;
const STATUS = { disarmed: "disarmed", send: "armed", stop: "stopped" } as const;
const DISARMED: Verdict = { kind: "disarmed" };

const isAtRest = (joint: Joint): boolean => joint.atRest;
const hasArrived = (joint: Joint): boolean => joint.arrived;
const isPushing = (joint: Joint): boolean => joint.watch.pushing;

/**
 * Stands between whatever wants to move a robot and its driver. It does no I/O, and time is an argument.
 * Each tick, call exactly one of `step`, `miss` and `idle`, and send the verdict's command.
 */
export class Gate {
  /** The last command. */
  readonly command: SafeCommand;
  readonly #values: Float64Array;
  readonly #velocities: Float64Array;
  readonly #memory = new Memory();
  readonly #tick: Tick;
  readonly #machine: Machine;
  readonly #tally: Tally;
  readonly #missing: Alarm;
  readonly #send: Verdict;
  #verdict = DISARMED;
  #move: Move = "none";

  /** Throws an InputError for missing or senseless limits, and for velocity or effort joints with no timeout. */
  constructor(
    readonly limits: Limits,
    options: GateOptions,
  ) {
    checkLimits(limits, options.commandTimeoutSeconds);
    const memory = this.#memory;
    this.#values = memory.keep(new Float64Array(limits.joints.length));
    this.#velocities = memory.keep(new Float64Array(limits.joints.length));
    this.command = { values: this.#values, velocities: this.#velocities } as unknown as SafeCommand;
    this.#send = { kind: "send", command: this.command };
    this.#tick = memory.keep(new Tick(timingOf(limits, options.commandTimeoutSeconds)));
    this.#machine = new Machine(limits, options.collisionModel, this.#tick, memory);
    this.#tally = new Tally(limits.joints.length, memory);
    this.#missing = memory.keep(new Alarm(this.#tick.timing.deadlineSeconds));
  }

  get status(): "disarmed" | "armed" | "stopped" {
    return STATUS[this.#verdict.kind];
  }

  /** While stopped, the first fault since arming. */
  get fault(): Fault | null {
    return this.#verdict.kind === "stop" ? this.#verdict.fault : null;
  }

  /** Whether every joint has finished braking. */
  get atRest(): boolean {
    return this.#verdict === DISARMED || this.#machine.joints.every(isAtRest);
  }

  /** How the last `moveSlowly` or `park` is going. A stop or an obstacle ends it as "interrupted". */
  get move(): Move {
    return this.#move;
  }

  /** For each joint, the `Engaged` bits of the limits that changed what was wanted this tick. */
  get engaged(): Readonly<Uint16Array> {
    return this.#tally.engaged;
  }

  /**
   * Arms, or re-arms after a stop, from the measured pose. It changes nothing if already armed, so to start a
   * simulated episode, disarm first.
   */
  arm(state: RobotState, nowSeconds: number): Arming {
    if (this.#verdict !== this.#send) {
      const fault = this.atRest
        ? (timeFault(nowSeconds) ?? this.#machine.inspect(state, nowSeconds))
        : plainFault("operator", null, "the robot is still braking. Re-arm it once it is at rest.");
      if (fault) return { kind: "refused", fault };
      this.#machine.arm(this.#verdict !== DISARMED);
      this.#missing.reset();
      this.#tally.engaged.fill(0);
      this.#verdict = this.#send;
      this.#move = "none";
      this.#publish();
    }
    return { kind: "armed", command: this.command };
  }

  /** For when the driver's output has been turned off. */
  disarm(): void {
    this.#endMove("interrupted");
    this.#verdict = DISARMED;
  }

  /** Latches a stop from outside: an operator, a process signal, an uncaught error. */
  stop(reason: string, rule: Rule = "operator"): void {
    this.#latch(plainFault(rule, null, reason));
  }

  /** A tick with a wanted position, velocity or effort for each joint. Ends a slow move, unless stopped. */
  step(wanted: ArrayLike<unknown>, state: RobotState, nowSeconds: number): Verdict {
    if (!this.#observe(state, nowSeconds)) return DISARMED;
    if (this.#verdict === this.#send) {
      this.#endMove("interrupted");
      this.#missing.update(false, this.#tick.elapsedSeconds);
      this.#latch(readWanted(wanted, this.#machine.joints));
    }
    return this.#act(this.#verdict === this.#send);
  }

  /** A tick for which the policy had no command in time. The robot brakes, and too many latch a stop. */
  miss(state: RobotState, nowSeconds: number): Verdict {
    if (!this.#observe(state, nowSeconds)) return DISARMED;
    this.#missing.update(true, this.#tick.elapsedSeconds);
    if (this.#verdict === this.#send && this.#missing.ringing) {
      const { deadlineSeconds } = this.#tick.timing;
      const detail = "the policy has been late for more than the limit of LIMIT s";
      this.#latch(createFault("missed deadlines", null, this.#missing.heldSeconds, deadlineSeconds, detail));
    }
    return this.#act(false);
  }

  /** A tick on which nothing is wanted: the robot goes on with its slow move, or else brakes and holds. */
  idle(state: RobotState, nowSeconds: number): Verdict {
    return this.#observe(state, nowSeconds) ? this.#act(false) : DISARMED;
  }

  /** Starts a slow move, which `idle` carries out. Only while armed. A joint given NaN stays where it is. */
  moveSlowly(pose: ArrayLike<number>): void {
    this.#beginMove(pose, this.#verdict === this.#send);
  }

  /** As `moveSlowly`, but for the operator: it also works while stopped, and may end resting on something. */
  park(pose: ArrayLike<number>): void {
    if (this.#beginMove(pose, this.#verdict !== DISARMED)) this.#machine.guard?.allowGoals();
  }

  /** The next warning not yet taken, such as a joint getting hot. */
  takeWarning(): Fault | null {
    let warning: Fault | null = null;
    for (const joint of this.#machine.joints) warning ??= joint.watch.takeWarning();
    return warning;
  }

  /** On how many ticks each limit has engaged, on any joint. */
  engagedCounts(): Record<LimitName, number> {
    return this.#tally.counts();
  }

  /** Plain JSON, from which a gate with the same limits goes on bit for bit. */
  save(): SavedGate {
    const memory = this.#memory.save();
    return { version: SAVED_VERSION, verdict: this.#verdict.kind, fault: this.fault, move: this.#move, memory };
  }

  restore(saved: SavedGate): void {
    if (saved.version !== SAVED_VERSION || !this.#memory.restore(saved.memory)) {
      throw new InputError("This gate state was saved for another robot, or by another version of Reins.");
    }
    this.#move = saved.move;
    if (saved.fault) this.#verdict = { kind: "stop", command: this.command, fault: saved.fault };
    else this.#verdict = saved.verdict === "send" ? this.#send : DISARMED;
  }

  /** Whether anything but a stop's own braking may move the robot. */
  get #driving(): boolean {
    return this.#verdict === this.#send || this.#move === "moving";
  }

  /** Starts a tick. False while disarmed. */
  #observe(state: RobotState, nowSeconds: number): boolean {
    if (this.#verdict === DISARMED) return false;
    const badTime = timeFault(nowSeconds);
    this.#latch(badTime);
    // The robot must still brake when the clock is broken.
    this.#machine.observe(state, badTime ? this.#tick.nowSeconds + this.#tick.timing.periodSeconds : nowSeconds);
    if (this.#driving) this.#latch(this.#machine.fault(state, this.#verdict === this.#send));
    return true;
  }

  #act(following: boolean): Verdict {
    const { joints, guard } = this.#machine;
    if (!this.#driving && joints.some(isPushing)) for (const joint of joints) joint.relax();
    this.#machine.plan(following);
    const obstructed = this.#driving && guard?.restrain();
    for (const joint of joints) joint.commit();
    this.#tally.count(joints, following);
    this.#publish();
    if (this.#move === "moving") {
      if (joints.every(hasArrived)) this.#endMove("arrived");
      else if (obstructed && this.atRest) this.#endMove("interrupted");
    }
    return this.#verdict;
  }

  #publish(): void {
    const { joints } = this.#machine;
    for (let index = 0; index < joints.length; index++) {
      this.#values[index] = joints[index].value;
      this.#velocities[index] = joints[index].commandedVelocity;
    }
  }

  #latch(fault: Fault | null): void {
    if (fault === null) return;
    this.#endMove("interrupted");
    if (this.#verdict === this.#send) this.#verdict = { kind: "stop", command: this.command, fault };
  }

  #beginMove(pose: ArrayLike<number>, allowed: boolean): boolean {
    const { joints } = this.#machine;
    if (pose.length !== joints.length || Array.from(pose).some((goal) => typeof goal !== "number")) {
      throw new InputError(`A pose needs one number for each of the ${joints.length} joints.`);
    }
    if (!allowed) {
      if (this.#move !== "moving") this.#move = "interrupted";
      return false;
    }
    joints.forEach((joint, index) => joint.setGoal(pose[index]));
    this.#machine.guard?.keepMargins();
    this.#move = "moving";
    return true;
  }

  #endMove(outcome: Move): void {
    if (this.#move !== "moving") return;
    this.#move = outcome;
    for (const joint of this.#machine.joints) joint.setGoal(NaN);
    this.#machine.guard?.keepMargins();
  }
}

function timeFault(nowSeconds: number): Fault | null {
  return Number.isFinite(nowSeconds) ? null : plainFault("invalid command", null, `the time is ${nowSeconds}`);
}
