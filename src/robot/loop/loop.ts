import type { Clock } from "../../core/clock.js";
import type { Driver, RobotState, SafeCommand } from "../../core/driver.js";
import { messageOf } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import type { Gate } from "../../safety/gate.js";
import type { Fault, Rule } from "../../safety/verdict.js";
import type { Controller, Controls, Wish } from "./controller.js";
import type { TickObserver, TickView } from "./observer.js";
import { armingPatienceSeconds, brakingPatienceSeconds } from "./patience.js";
import { Rehearsal } from "./rehearsal.js";
import { Timing } from "./timing.js";

export interface LoopParts {
  readonly driver: Driver;
  readonly gate: Gate;
  readonly clock: Clock;
  /** The operator's leave to move a physical robot. Without it the loop reads and computes, and sends nothing. */
  readonly mayMove: boolean;
  readonly observers?: readonly TickObserver[] | undefined;
  /** Must not block. */
  readonly report?: Reporter | undefined;
}

/**
 * Reads, decides, gates and writes on absolute deadlines, from construction until `close`. With no controller the
 * robot holds. Wait for each of the methods that return a promise before calling the next.
 *
 * A tick is a chain of callbacks made once, because an async function would allocate on every turn.
 */
export class Loop implements Controls {
  readonly gate: Gate;
  readonly clock: Clock;
  /** Of the ticks on which a controller was in charge. */
  readonly timing = new Timing();
  readonly sends: boolean;
  wasRearmed = false;
  /** The state that the gate judges. */
  readonly judged: RobotState;

  readonly #driver: Driver;
  readonly #view: { -readonly [Key in keyof TickView]: TickView[Key] };
  readonly #requested: Float64Array;
  readonly #report: Reporter | undefined;
  readonly #periodSeconds: number;
  readonly #waiters: { readonly until: () => boolean; readonly resume: () => void }[] = [];

  #observers: readonly TickObserver[];
  #deadline: number;
  #latenessSeconds = NaN;
  /** The tick's time, as the driver, the controller and the gate are told it. */
  #nowSeconds = NaN;
  #wish: Wish = "hold";
  #controller: Controller | null = null;
  #successor: Controller | null = null;
  #job: (() => Promise<void>) | null = null;
  #fault: Fault | null = null;
  #failure: { readonly error: unknown } | null = null;
  #stopCount = 0;
  #closing: Promise<void> | null = null;
  #ticking = true;

  constructor({ driver, gate, clock, mayMove, observers = [], report }: LoopParts) {
    const rehearsal = driver.spec.physical && !mayMove ? new Rehearsal(driver, gate.limits) : null;
    this.gate = gate;
    this.clock = clock;
    this.sends = !rehearsal;
    this.#driver = rehearsal ?? driver;
    this.judged = rehearsal?.imagined ?? driver.state;
    this.#observers = observers;
    this.#requested = new Float64Array(gate.limits.joints.length);
    const requested = this.#requested;
    this.#view = { seconds: NaN, state: driver.state, requested, commander: "guard", controlled: false, gate };
    this.#report = report;
    this.#periodSeconds = 1 / gate.limits.rate;
    if (rehearsal) report?.("Not armed: reading and computing, but sending nothing. Add --arm to move.");
    this.#deadline = clock.now();
    clock.wakeAt(this.#deadline, this.#tick);
  }

  get command(): SafeCommand {
    return this.gate.command;
  }

  /** Why the robot is stopped or was not armed. Only arming clears it. */
  get fault(): Fault | null {
    return this.#fault;
  }

  /** Goes up with every `stop`, even of a robot that is already stopped. */
  get stopCount(): number {
    return this.#stopCount;
  }

  /** Readies the robot for an episode: resets it if its driver can, and arms it. This never clears a stop. */
  async prepare(): Promise<void> {
    const { reset } = this.#driver;
    if (reset && !this.#fault) {
      await this.release();
      await this.#betweenTicks(reset);
    }
    if (this.gate.status === "disarmed" && !this.#fault) await this.#arm();
  }

  /** Arms, or re-arms, from the measured pose and turns output on. If it cannot, `fault` says why. */
  arm(): Promise<void> {
    this.wasRearmed = true;
    return this.#arm();
  }

  async #arm(): Promise<void> {
    const stopCount = this.#stopCount;
    const giveUpAt = this.clock.now() + armingPatienceSeconds;
    let settled = false;
    while (!settled && this.#ticking) {
      await this.#betweenTicks(async () => {
        settled = true;
        if (this.#stopCount > stopCount) return;
        const arming = this.gate.arm(this.judged, this.#nowSeconds);
        if (arming.kind === "armed") {
          this.#fault = null;
          await this.#driver.enable(arming.command);
        } else if (this.clock.now() >= giveUpAt) this.#fault = arming.fault;
        else settled = false;
      });
    }
  }

  /** Puts `controller` in charge until it is done, the gate stops, or `isOver` says so after a tick. */
  async control(controller: Controller, isOver: () => boolean = () => false): Promise<void> {
    controller.begin?.(this);
    this.#controller = controller;
    await this.until(() => this.#wish === "done" || this.#fault !== null || isOver());
    this.#controller = this.#successor = null;
  }

  /** Has `controller` take over from the one in charge, if any is, at the next tick. May be called at any time. */
  swap(controller: Controller): void {
    if (this.#controller) this.#successor = controller;
  }

  /** Shows every tick to `observer` until the returned function is called. */
  observe(observer: TickObserver): () => void {
    this.#observers = [...this.#observers, observer];
    return () => this.#forget(observer);
  }

  #forget(observer: TickObserver): void {
    this.#observers = this.#observers.filter((other) => other !== observer);
  }

  /** Waits until the robot is at rest. */
  brake(): Promise<void> {
    const giveUpAt = this.clock.now() + brakingPatienceSeconds(this.gate.limits);
    return this.until(() => this.gate.atRest || this.clock.now() > giveUpAt);
  }

  /** Turns output off. An arm that is not parked falls. */
  release(): Promise<void> {
    return this.#betweenTicks(async () => {
      await this.#driver.release();
      this.gate.disarm();
    });
  }

  /** Latches a stop, and cancels any arming or slow move that is under way. May be called at any time. */
  stop(reason: string, rule: Rule = "operator"): void {
    this.#stopCount++;
    this.gate.stop(reason, rule);
    this.#fault ??= this.gate.fault ?? { rule, joint: null, value: null, limit: null, message: reason };
  }

  /** Stops for an error, which `close` then throws. May be called at any time. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.stop(`an error: ${messageOf(error)}`);
  }

  get failed(): boolean {
    return this.#failure !== null;
  }

  /** Resolves at the end of the first tick after which `condition` holds. */
  until(condition: () => boolean): Promise<void> {
    if (!this.#ticking) return Promise.resolve();
    return new Promise((resume) => this.#waiters.push({ until: condition, resume }));
  }

  /** Brakes to rest, and leaves the robot holding. */
  close(): Promise<void> {
    return (this.#closing ??= this.#brakeAndClose());
  }

  async #brakeAndClose(): Promise<void> {
    this.#controller = null;
    await this.brake();
    this.#ticking = false;
    for (const { resume } of this.#waiters.splice(0)) resume();
    await this.#driver.close();
    if (this.#failure) throw this.#failure.error;
  }

  /** Runs `job` at the end of the next tick, since calls to the driver must not overlap. */
  #betweenTicks(job: () => Promise<void>): Promise<void> {
    this.#job = job;
    return this.until(() => this.#job === null);
  }

  /** Runs one stage of a tick, then the next, whatever happens: a robot must go on braking after an error. */
  #stage<Result>(stage: () => Result | Promise<Result>, next: (result?: Result) => void): void {
    let result;
    try {
      result = stage();
    } catch (error) {
      this.fail(error);
    }
    if (!(result instanceof Promise)) next(result);
    else void result.catch(this.#noteFailure).then(next);
  }

  readonly #noteFailure = (error: unknown): undefined => {
    this.fail(error);
    return undefined;
  };

  readonly #tick = (): void => {
    if (!this.#ticking) return;
    this.#view.seconds = this.clock.now();
    this.#latenessSeconds = this.#view.seconds - this.#deadline;
    // The gate slows the robot for any late tick. Slight jitter is hidden from it, so that motion is as in training.
    this.#nowSeconds = this.#deadline + (this.#latenessSeconds > this.#periodSeconds / 4 ? this.#latenessSeconds : 0);
    this.#stage(this.#read, this.#afterRead);
  };

  readonly #read = (): void | Promise<void> => this.#driver.read(this.#nowSeconds);

  readonly #afterRead = (): void => this.#stage(this.#decide, this.#afterDecide);

  readonly #decide = (): Wish | Promise<Wish> => {
    this.#view.controlled = this.#controller !== null && this.#fault === null;
    if (!this.#controller || this.#fault) return "hold";
    if (this.#successor) {
      this.#controller = this.#successor;
      this.#successor = null;
      this.#controller.begin?.(this);
    }
    const started = this.clock.now();
    const wish = this.#controller.want(this.#driver.state, this.#nowSeconds, this);
    const isLate = this.clock.now() - started > this.#periodSeconds;
    return isLate && typeof wish === "object" && !(wish instanceof Promise) ? "missed" : wish;
  };

  readonly #afterDecide = (wish: Wish = "hold"): void => {
    this.#wish = wish;
    this.#stage(this.#write, this.#afterWrite);
  };

  readonly #write = (): void | Promise<void> => {
    const wish = this.#wish;
    if (this.clock.now() > this.#deadline + this.#periodSeconds) this.#nowSeconds = this.clock.now();
    const now = this.#nowSeconds;
    let verdict;
    if (typeof wish === "object") verdict = this.gate.step(wish, this.judged, now);
    else verdict = wish === "missed" ? this.gate.miss(this.judged, now) : this.gate.idle(this.judged, now);
    if (verdict.kind === "stop") this.#fault ??= verdict.fault;
    const isObeyed = typeof wish === "object" && verdict.kind === "send";
    this.#noteRequest(wish);
    this.#view.commander = isObeyed ? (this.#controller?.commander ?? "policy") : "guard";
    return verdict.kind === "disarmed" ? undefined : this.#driver.write(verdict.command);
  };

  #noteRequest(wish: Wish): void {
    const requested = this.#requested;
    if (wish instanceof Float64Array && wish.length === requested.length) return requested.set(wish);
    for (let joint = 0; joint < requested.length; joint++) {
      const value = typeof wish === "object" ? wish?.[joint] : undefined;
      requested[joint] = typeof value === "number" ? value : NaN;
    }
  }

  readonly #afterWrite = (): void => this.#stage(this.#show, this.#afterShow);

  readonly #show = (): void => {
    const observers = this.#observers;
    for (let at = 0; at < observers.length; at++) {
      try {
        observers[at].ticked(this.#view);
      } catch (error) {
        this.#forget(observers[at]);
        this.fail(error);
      }
    }
    this.#driver.show?.(this);
    const warning = this.gate.takeWarning();
    if (warning) this.#report?.(`Warning: ${warning.message}`);
  };

  readonly #afterShow = (): void => this.#stage(this.#runJob, this.#schedule);

  readonly #runJob = (): void | Promise<void> => {
    const job = this.#job;
    this.#job = null;
    return job?.();
  };

  readonly #schedule = (): void => {
    // Deadlines that have passed are dropped: running their ticks back to back would be a burst.
    const missed = Math.max(0, Math.floor((this.clock.now() - this.#deadline) / this.#periodSeconds));
    if (this.#view.controlled) this.timing.add(this.#latenessSeconds, missed);
    this.#deadline += (missed + 1) * this.#periodSeconds;
    this.clock.wakeAt(this.#deadline, this.#tick);
    for (let at = this.#waiters.length - 1; at >= 0; at--) {
      if (this.#waiters[at].until()) this.#waiters.splice(at, 1)[0].resume();
    }
  };
}
