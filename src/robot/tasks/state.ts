import type { RobotState } from "../../core/driver.js";
import type { Task } from "./task.js";

/** All that a task knows at one tick. Joint arrays are in the robot file's order and in SI units. */
export class TaskState {
  /** The storage behind every other field: copy it to save the state, and fill it to restore. */
  readonly values: Float64Array;

  /** Measured. What the task does not declare in `needs` may be NaN. */
  readonly position: Float64Array;
  readonly velocity: Float64Array;
  readonly effort: Float64Array;
  /** The values of `task.needs.signals`, one after another. */
  readonly signals: Float64Array;

  /** The last command that the gate let through, and its change per second. */
  readonly command: Float64Array;
  readonly commandRate: Float64Array;

  /** The two latest actions, and the task's own numbers. Only the task writes these. */
  readonly action: Float64Array;
  readonly previousAction: Float64Array;
  readonly memory: Float64Array;

  readonly #signalViews: readonly { readonly name: string; readonly values: Float64Array }[];
  readonly #tick: Float64Array;
  readonly #rate: number;

  constructor(
    task: Pick<Task, "action" | "needs" | "memorySize">,
    robot: { readonly rate: number; readonly joints: readonly unknown[] },
  ) {
    const joints = robot.joints.length;
    const actions = task.action.names.length;
    const signals = task.needs.signals.reduce((sum, { size }) => sum + size, 0);
    this.values = new Float64Array(5 * joints + signals + 2 * actions + task.memorySize + 1);
    let used = 0;
    const take = (size: number): Float64Array => this.values.subarray(used, (used += size));
    this.position = take(joints);
    this.velocity = take(joints);
    this.effort = take(joints);
    this.signals = this.values.subarray(used, used + signals);
    this.#signalViews = task.needs.signals.map(({ name, size }) => ({ name, values: take(size) }));
    this.command = take(joints);
    this.commandRate = take(joints);
    this.action = take(actions);
    this.previousAction = take(actions);
    this.memory = take(task.memorySize);
    this.#tick = take(1);
    this.#rate = robot.rate;
  }

  /** Ticks since the episode began. */
  get tick(): number {
    return this.#tick[0];
  }

  /** The part of `signals` that has this name, if the task reads it. */
  signal(name: string): Float64Array | undefined {
    for (const view of this.#signalViews) if (view.name === name) return view.values;
    return undefined;
  }

  /** Takes the joints' measurements, and each signal of the task's that `robot` holds. */
  measure(robot: RobotState): void {
    this.position.set(robot.position);
    this.velocity.set(robot.velocity);
    this.effort.set(robot.effort);
    for (let index = 0; index < this.#signalViews.length; index++) {
      const { name, values } = this.#signalViews[index];
      const signal = robot.signals.get(name);
      if (signal) values.set(signal.values);
    }
  }

  /** Starts an episode at rest on the gate's present command. Memory, and so any drawn goal, is kept. */
  begin(applied: ArrayLike<number>): void {
    this.command.set(applied);
    this.commandRate.fill(0);
    this.action.fill(0);
    this.previousAction.fill(0);
    this.#tick[0] = 0;
  }

  /** Ends a tick with the command that the gate let through. */
  advance(applied: ArrayLike<number>): void {
    for (let joint = 0; joint < this.command.length; joint++) {
      this.commandRate[joint] = (applied[joint] - this.command[joint]) * this.#rate;
      this.command[joint] = applied[joint];
    }
    this.#tick[0]++;
  }
}
