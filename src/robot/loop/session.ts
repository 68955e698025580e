import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import type { Fault, LimitName } from "../../safety/verdict.js";
import { poseValues, type RobotDescription } from "../description/description.js";
import type { Controller } from "./controller.js";
import { Loop, type LoopParts } from "./loop.js";
import { goHome, park } from "./moves.js";
import type { TickObserver } from "./observer.js";
import { stopOnProcessEvents } from "./process-stops.js";
import { RecentTicks } from "./recent-ticks.js";
import type { TimingSummary } from "./timing.js";

export interface SessionOptions {
  /** Counted from when the controller first takes over. By default there is no end. */
  readonly durationSeconds?: number | undefined;
  /** After a stop, keep holding and wait for `arm`, `park`, `release` or `end`, instead of finishing. */
  readonly stay?: boolean | undefined;
  /** Start with output off and wait for the order `arm`, as a service does. It implies `stay`. */
  readonly waitForArm?: boolean | undefined;
  /** Where the record of a fault goes. By default, the working folder. */
  readonly faultFolder?: string | undefined;
}

export interface SessionParts extends LoopParts, SessionOptions {
  readonly robot: RobotDescription;
  readonly controller: Controller;
  /** Where to move slowly before the controller takes over. */
  readonly home?: readonly number[] | undefined;
  /** Asked each time that the controller is done: whether to go home and hand over to it again. */
  readonly repeats?: (() => boolean) | undefined;
  /** Asked on each tick of the way home: whether to hand over to the controller at once. */
  readonly skipsHome?: (() => boolean) | undefined;
}

export interface SessionStatus {
  /** "moving" is the gate's own slow move or braking, and "running" is the controller's turn. */
  readonly phase: "disarmed" | "moving" | "running" | "stopped" | "ended";
  readonly fault: Fault | null;
  /** False where a physical robot was not armed, so that the phases are only rehearsed. */
  readonly sends: boolean;
  readonly timing: TimingSummary;
  readonly limitsEngaged: Record<LimitName, number>;
}

export interface SessionResult extends TimingSummary {
  /** The stop that was still latched at the end. */
  readonly fault: Fault | null;
  /** The path of the latest fault's record. */
  readonly faultRecord: string | null;
  /** On how many ticks each limit changed a command. */
  readonly limitsEngaged: Record<LimitName, number>;
  /** False where a physical robot was not armed, so that nothing was sent. */
  readonly sent: boolean;
}

export const orders = ["stop", "arm", "park", "release"] as const;
export type Order = (typeof orders)[number];

const mostWaitingOrders = 16;

/** One run from start to end: arm, go home, hand over to the controller, brake, and then hold, or park and release. */
export class Session {
  /** Rejects, once the robot is at rest, if an error stopped it. */
  readonly finished: Promise<SessionResult>;

  readonly #parts: SessionParts;
  readonly #loop: Loop;
  readonly #recent: RecentTicks;
  readonly #report: Reporter;
  readonly #queue: Exclude<Order, "stop">[] = [];
  readonly #stays: boolean;
  #controller: Controller;
  #phase: "waiting" | "moving" | "running" | "ended" = "moving";
  #endAt = Infinity;
  #ended = false;
  #signalled = false;
  #operatorLeft = false;
  #faultRecord: string | null = null;

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.#controller = parts.controller;
    this.#stays = Boolean(parts.stay || parts.waitForArm);
    this.#report = parts.report ?? (() => {});
    this.#recent = new RecentTicks(parts.robot);
    this.#loop = new Loop({ ...parts, observers: [this.#recent, ...(parts.observers ?? [])] });
    this.finished = this.#run();
  }

  status(): SessionStatus {
    const { fault, gate, sends, timing } = this.#loop;
    const limitsEngaged = gate.engagedCounts();
    return { phase: this.#shownPhase(), fault, sends, timing: timing.summary(), limitsEngaged };
  }

  #shownPhase(): SessionStatus["phase"] {
    if (this.#phase === "ended") return "ended";
    if (this.#loop.fault) return "stopped";
    return this.#phase === "waiting" || this.#loop.gate.status === "disarmed" ? "disarmed" : this.#phase;
  }

  /** Shows every tick to `observer` until the returned function is called. */
  observe(observer: TickObserver): () => void {
    return this.#loop.observe(observer);
  }

  /** Puts another controller in charge, between two ticks. The gate carries the motion over, so nothing jumps. */
  swap(controller: Controller): void {
    this.#controller = controller;
    this.#loop.swap(controller);
  }

  /** Latches a stop: the robot brakes and holds. */
  stop(reason = "the operator asked for a stop", rule?: Fault["rule"]): void {
    this.#queue.length = 0;
    this.#loop.stop(reason, rule);
  }

  /**
   * `arm`, `park` and `release` are only for a robot that is stopped or waits to be armed, and are carried out one
   * after another. Returns why the order is ignored, or null if it is taken.
   */
  order(order: Order): string | null {
    const refusal = this.#refusalOf(order);
    if (refusal) this.#report(refusal);
    else if (order === "stop") this.stop();
    else this.#queue.push(order);
    return refusal;
  }

  #refusalOf(order: Order): string | null {
    if (!orders.includes(order)) return `There is no order ${JSON.stringify(order)}. Say ${orders.join(", ")}.`;
    if (order === "stop") return null;
    if (!this.#stays) return `"${order}" is ignored: it needs --stay.`;
    if (!this.#awaitsOrders) return `"${order}" is ignored while the robot runs. Say "stop" first.`;
    return this.#queue.length < mostWaitingOrders ? null : `"${order}" is ignored: earlier orders are still waiting.`;
  }

  get #awaitsOrders(): boolean {
    return this.#phase === "waiting" || this.#loop.fault !== null;
  }

  /** A normal exit: the robot holds, or parks and is released if its file says so. */
  end(): void {
    this.#ended = true;
  }

  /** For when the operator has gone: a stopped robot no longer waits, once the orders given are carried out. */
  noMoreOrders(): void {
    this.#operatorLeft = true;
  }

  async #run(): Promise<SessionResult> {
    const loop = this.#loop;
    const detach = stopOnProcessEvents(loop, () => (this.#signalled = true));
    try {
      if (this.#parts.waitForArm) this.#phase = "waiting";
      else {
        await loop.prepare();
        await this.#drive();
      }
      while (this.#stays && this.#awaitsOrders && !this.#mustExit()) {
        await loop.until(() => this.#queue.length > 0 || this.#operatorLeft || this.#isOver());
        const order = this.#queue.shift();
        if (this.#mustExit() || (!order && (this.#operatorLeft || this.#isOver()))) break;
        // A run that has been ended must not start again.
        if (!order || (order === "arm" && this.#isOver())) continue;
        await { arm: this.#rearm, park: this.#park, release: this.#release }[order]();
      }
    } catch (error) {
      loop.fail(error);
    }
    await loop.close().finally(() => {
      detach();
      this.#phase = "ended";
    });
    const limitsEngaged = loop.gate.engagedCounts();
    return {
      ...loop.timing.summary(),
      fault: loop.fault,
      faultRecord: this.#faultRecord,
      limitsEngaged,
      sent: loop.sends,
    };
  }

  #mustExit(): boolean {
    return this.#signalled || this.#loop.failed;
  }

  readonly #isOver = (): boolean => this.#ended || this.#mustExit() || this.#loop.clock.now() >= this.#endAt;

  readonly #rearm = async (): Promise<void> => {
    this.#phase = "moving";
    await this.#loop.arm();
    await this.#drive();
    // A service outlives a task that is done.
    if (this.#parts.waitForArm) this.#phase = "waiting";
  };

  async #drive(): Promise<void> {
    const { robot, home = [], durationSeconds = Infinity, repeats, skipsHome } = this.#parts;
    const loop = this.#loop;
    const armed = !loop.fault;
    if (armed) this.#queue.length = 0;
    if (armed && loop.sends) this.#report("Armed. Ctrl-C brakes and holds.");
    const goesOn = (): boolean => !loop.fault && !this.#isOver();
    for (;;) {
      await goHome(loop, home, () => this.#isOver() || skipsHome?.() === true);
      if (goesOn()) {
        this.#endAt = Math.min(this.#endAt, loop.clock.now() + durationSeconds - 0.5 / robot.rate);
        this.#phase = "running";
        await loop.control(this.#controller, this.#isOver);
        this.#phase = "moving";
      }
      await loop.brake();
      if (!goesOn() || !repeats?.()) break;
      await loop.prepare();
    }
    if (!loop.fault && robot.onExit === "park" && (await this.#park())) await this.#release();
    if (loop.fault) await this.#explain(loop.fault, armed);
  }

  readonly #park = async (): Promise<boolean> => {
    const { robot } = this.#parts;
    if (!robot.park || this.#loop.gate.status === "disarmed") {
      this.#report(robot.park ? "Cannot park with output off." : 'Cannot park: the robot file has no "park" pose.');
    } else if (await park(this.#loop, poseValues(robot, robot.park))) {
      this.#report("Parked.");
      return true;
    } else {
      this.#loop.stop("parking was interrupted");
      this.#report("Parking was interrupted, so the robot holds.");
    }
    // A `release` that was waiting for the park would drop the arm.
    this.#queue.length = 0;
    return false;
  };

  readonly #release = async (): Promise<void> => {
    await this.#loop.release();
    if (this.#loop.sends && !this.#loop.failed) this.#report("Released: output is off.");
  };

  async #explain(fault: Fault, wasArmed: boolean): Promise<void> {
    this.#report(`${wasArmed ? "Stopped" : "Not armed"}: ${fault.message}`);
    // Ctrl-C is the usual way to end a run, and should not leave a file each time.
    const wasInterrupted = this.#signalled && !this.#loop.failed && fault.rule === "operator";
    if (wasArmed && !wasInterrupted) await this.#writeRecord(fault);
    if (this.#stays && !this.#mustExit()) this.#report('Say "arm", "park" or "release".');
  }

  async #writeRecord(fault: Fault): Promise<void> {
    const folder = resolve(this.#parts.faultFolder ?? "");
    const path = resolve(folder, `reins-fault-${new Date().toISOString().replaceAll(":", "-")}.jsonl`);
    const record = this.#recent.record(fault);
    try {
      await mkdir(folder, { recursive: true });
      await writeFile(path, record, { flag: "wx" });
      this.#faultRecord = path;
      this.#report(`The last ten seconds are in ${path}`);
    } catch (error) {
      this.#report(`The last ten seconds could not be saved: ${messageOf(error)}`);
    }
  }
}
