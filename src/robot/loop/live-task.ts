import type { Signal } from "../../core/driver.js";
import { clamp } from "../../core/numbers.js";
import type { Random } from "../../core/random.js";
import type { Reporter } from "../../core/reporter.js";
import { poseValues, type RobotDescription } from "../description/description.js";
import { TaskState } from "../tasks/state.js";
import type { Task } from "../tasks/task.js";
import type { Controls } from "./controller.js";
import type { TaskSignals } from "./task-signals.js";

/** A task on a live robot: it turns each tick's measurements into an observation, and an action into a command. */
export class LiveTask {
  readonly state: TaskState;
  readonly observation: Float32Array;
  /** The task's start, and the robot's home for the joints that it leaves open. */
  readonly home: readonly number[];
  readonly #wanted: Float64Array;
  readonly #report: Reporter | undefined;
  #goals: Random | null = null;
  #hasBegun = false;
  #awaited: string | undefined;

  constructor(
    readonly task: Task,
    robot: RobotDescription,
    readonly signals: TaskSignals,
    report?: Reporter,
  ) {
    this.state = new TaskState(task, robot);
    this.observation = new Float32Array(task.observation.names.length);
    const robotHome = poseValues(robot, robot.home ?? {});
    this.home = task.home?.map((start, joint) => (Number.isNaN(start) ? robotHome[joint] : start)) ?? robotHome;
    this.#wanted = new Float64Array(robot.joints.length);
    this.#report = report;
  }

  /** Whether this episode's goals are made up. One that is given from outside takes over at once. */
  get drawsGoals(): boolean {
    return this.#goals !== null && !this.signals.hasGoal;
  }

  /** The driver's signals, and those of the task as it sees them, drawn goals included. */
  seenSignals(): Map<string, Pick<Signal, "values">> {
    const seen = this.task.needs.signals.map(({ name }) => [name, { values: this.state.signal(name)! }] as const);
    return new Map([...this.signals.state.signals, ...seen]);
  }

  /** The next `observe` starts an episode, with goals drawn from `goals` if that is given. */
  restart(goals: Random | null): void {
    this.#goals = goals;
    this.#hasBegun = false;
  }

  /**
   * Call once a tick. False if there is nothing to act on: a signal has yet to come, or the robot has been stopped.
   * If the last command `wasTakenOver` by a person, the task is given the action that would have asked for it.
   */
  observe(nowSeconds: number, controls: Controls, wasTakenOver = false): boolean {
    const { task, state, signals, observation } = this;
    if (this.#isAwaitingSignal()) return false;
    const staleness = signals.staleness(nowSeconds);
    if (staleness) {
      controls.stop(staleness, "stale state");
      return false;
    }

    state.measure(signals.state);
    if (this.#hasBegun) {
      state.advance(controls.command.values);
      if (wasTakenOver) this.#inferAction();
    } else {
      if (this.#goals) task.drawGoals(state, this.#goals);
      state.begin(controls.command.values);
      this.#hasBegun = true;
    }
    if (this.drawsGoals) task.supplyGoals(state);
    task.observe(state, observation);

    // A network can turn NaN into a plausible action, which the gate would pass.
    for (let at = 0; at < observation.length; at++) {
      if (Number.isFinite(observation[at])) continue;
      controls.stop(`observation "${task.observation.names[at]}" is ${observation[at]}`, "invalid command");
      return false;
    }
    return true;
  }

  command(action: Float32Array): Float64Array {
    this.task.command(this.state, action, this.#wanted);
    return this.#wanted;
  }

  #inferAction(): void {
    const { task, state } = this;
    const { low, high } = task.action;
    state.previousAction.set(state.action);
    task.achieved!(state, state.action);
    for (let at = 0; at < low.length; at++) state.action[at] = clamp(state.action[at], low[at], high[at]);
  }

  #isAwaitingSignal(): boolean {
    const missing = this.signals.firstMissing(this.drawsGoals);
    if (missing && missing !== this.#awaited) this.#report?.(`Holding until signal "${missing}" arrives.`);
    this.#awaited = missing;
    return missing !== undefined;
  }
}
