import type { RobotState } from "../../core/driver.js";
import { type Environment, type EnvironmentSpec, type Frame, Outcome, type Step } from "../../core/environment.js";
import { InputError, ReinsError } from "../../core/errors.js";
import { Random } from "../../core/random.js";
import type { Fault } from "../../safety/verdict.js";
import type { Controls, Wish } from "./controller.js";
import type { LiveTask } from "./live-task.js";
import type { Loop } from "./loop.js";
import { goHome } from "./moves.js";
import { stopOnProcessEvents } from "./process-stops.js";
import type { SignalValues } from "./task-signals.js";

/**
 * Driver, gate and task as an Environment of one copy, in real time. The loop keeps ticking between calls: an action
 * that comes more than half a tick after its observation is late, and between episodes the robot holds.
 */
export class LiveEnvironment implements Environment {
  /** Whether the robot holds for a late action as long as it takes. Otherwise lateness that goes on latches a stop. */
  isPatient = false;
  /** How many actions came too late for their tick, the first of each episode aside. */
  lateActions = 0;

  readonly #loop: Loop;
  readonly #live: LiveTask;
  readonly #drawsGoals: boolean;
  readonly #step: Step;
  readonly #detach: () => void;

  #episode: Promise<void> = Promise.resolve();
  #isRunning = false;
  #isClosed = false;
  #hasActed = false;
  #action: Float32Array | null = null;
  /** Set while a tick waits for its action, and while the caller waits for an observation. */
  #onAction: (() => void) | null = null;
  #onObservation: (() => void) | null = null;

  constructor(
    readonly spec: EnvironmentSpec,
    loop: Loop,
    live: LiveTask,
    drawsGoals: boolean,
  ) {
    this.#loop = loop;
    this.#live = live;
    this.#drawsGoals = drawsGoals;
    const successes = live.task.succeeded && new Uint8Array(1);
    this.#step = {
      observations: live.observation,
      rewards: new Float32Array(1),
      outcomes: new Uint8Array(1),
      successes,
    };
    // The program is the caller's, so once the robot is at rest the signal or error takes its usual course.
    this.#detach = stopOnProcessEvents(loop, (signal) => {
      if (!this.#isClosed) void this.close().then(() => process.kill(process.pid, signal));
    });
  }

  get fault(): Fault | null {
    return this.#loop.fault;
  }

  /** Gives goals and other outside signals, as they were at `unixSeconds`. */
  setSignals(values: SignalValues, unixSeconds?: number): void {
    this.#live.signals.set(values, unixSeconds);
  }

  /** Latches a stop. May be called at any time. */
  stop(reason = "the operator asked for a stop"): void {
    this.#loop.stop(reason);
  }

  /** Clears a stop, which `reset` never does. */
  async rearm(): Promise<void> {
    this.#isRunning = false;
    await this.#loop.brake();
    await this.#loop.arm();
    this.#refuseIfStopped();
  }

  async reset(seeds: readonly (number | null)[]): Promise<Float32Array> {
    this.#refuseIfUnready();
    if (seeds.length !== 1) throw new InputError(`Expected 1 seed, for the one robot, found ${seeds.length}.`);
    if (seeds[0] === null) return this.#step.observations;
    this.#isRunning = false;
    await this.#episode;
    await this.#loop.brake();
    await this.#loop.prepare();
    await goHome(this.#loop, this.#live.home);
    this.#refuseIfStopped();

    this.#live.restart(this.#drawsGoals ? new Random(seeds[0]) : null);
    this.#isRunning = true;
    this.#hasActed = false;
    this.#action = null;
    this.#episode = this.#loop.control({ want: this.#want }).then(() => {
      if (this.#onObservation) this.#publish(Outcome.faulted);
    });
    await this.#nextObservation();
    this.#refuseIfStopped();
    return this.#step.observations;
  }

  async step(actions: Float32Array): Promise<Step> {
    this.#refuseIfUnready();
    const size = this.spec.action.names.length;
    if (actions.length !== size) throw new InputError(`Expected ${size} action values, found ${actions.length}.`);
    if (!this.#isRunning) {
      throw new ReinsError(`The episode has ended or has not begun: call reset. ${this.fault?.message ?? ""}`.trim());
    }
    if (this.#hasActed && !this.#onAction) this.lateActions++;
    this.#action = actions.slice();
    this.#hasActed = true;
    this.#onAction?.();
    if (this.fault) this.#publish(Outcome.faulted);
    else await this.#nextObservation();
    return this.#step;
  }

  save(): Promise<Uint8Array> {
    return refuse("saved");
  }

  restore(): Promise<void> {
    return refuse("restored");
  }

  render(): Promise<Frame> {
    return refuse("rendered");
  }

  /** Brakes, and leaves the robot holding. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#loop.close().finally(this.#detach);
  }

  readonly #want = (_state: RobotState, nowSeconds: number, controls: Controls): Wish | Promise<Wish> => {
    const { task, state } = this.#live;
    if (!this.#isRunning) return "done";
    if (this.#action || !this.#onObservation) return this.#takeAction();
    if (!this.#live.observe(nowSeconds, controls)) return "hold";

    if (state.tick > 0 && task.ended(state)) this.#publish(Outcome.terminated);
    else this.#publish(state.tick >= task.episodeTicks ? Outcome.truncated : Outcome.running);
    if (!this.#isRunning) return "done";
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, 500 / this.#loop.gate.limits.rate);
      this.#onAction = () => resolve(clearTimeout(timer));
    }).then(() => this.#takeAction());
  };

  #takeAction(): Wish {
    const action = this.#action;
    this.#action = this.#onAction = null;
    if (action) return this.#live.command(action);
    return this.#hasActed && !this.isPatient ? "missed" : "hold";
  }

  #nextObservation(): Promise<void> {
    return new Promise((resolve) => (this.#onObservation = resolve));
  }

  #publish(outcome: number): void {
    const { task, state } = this.#live;
    this.#step.outcomes[0] = outcome;
    this.#step.rewards[0] = task.reward(state);
    this.#step.successes?.fill(Number(task.succeeded?.(state)));
    this.#isRunning = outcome === Outcome.running;
    this.#onObservation?.();
    this.#onObservation = null;
  }

  #refuseIfUnready(): void {
    if (this.#isClosed) throw new ReinsError("The robot has been closed.");
    if (this.#onObservation) throw new ReinsError("Calls must not overlap: wait for the one before.");
  }

  #refuseIfStopped(): void {
    this.#refuseIfUnready();
    if (this.fault) throw new ReinsError(`The robot is stopped: ${this.fault.message} Call rearm when it is safe.`);
  }
}

function refuse(done: string): Promise<never> {
  return Promise.reject(new ReinsError(`A robot that runs in real time cannot be ${done}.`));
}
