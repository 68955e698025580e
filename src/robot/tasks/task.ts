import type { Random } from "../../core/random.js";
import type { Space } from "../../core/spaces.js";
import type { TaskState } from "./state.js";

/** A signal that a task reads by name, such as `goal` or `odometry`. */
export interface SignalNeed {
  readonly name: string;
  readonly size: number;
  /** The robot's driver measures it, or it comes from outside: a flag, standard input or the user's program. */
  readonly from: "robot" | "outside";
  /** What stands in for an outside signal wherever goals are made up. */
  readonly simulated?: readonly number[];
}

/** What a robot must provide for a task to run on it. */
export interface TaskNeeds {
  readonly measurements: readonly { readonly joint: string; readonly quantity: "position" | "velocity" | "effort" }[];
  /** `TaskState.signals` holds their values one after another, in this order. */
  readonly signals: readonly SignalNeed[];
}

/**
 * One definition for simulation and hardware. All that changes lives in a `TaskState`, so one Task serves any number
 * of copies, and saving the state saves the episode. Each tick, the caller calls `state.measure` and
 * `observe`, has the policy act, calls `command`, passes the result through the gate, and ends with
 * `state.advance(applied)`. None of these allocates.
 */
export interface Task {
  readonly name: string;
  readonly observation: Space;
  /** From -1 to 1, unless its type is `offset`. */
  readonly action: Space;
  readonly needs: TaskNeeds;
  /** How many numbers the task keeps in `TaskState.memory`. */
  readonly memorySize: number;
  /** An episode is cut short after this many ticks. */
  readonly episodeTicks: number;
  /** Joint positions to move to slowly before the policy starts on a robot. Null if any pose in range will do. */
  readonly home: readonly number[] | null;

  /** Call exactly once a tick. */
  observe(state: TaskState, observation: Float32Array): void;

  /** Writes the command that the action asks for, one value for each of the robot's joints, in SI units. */
  command(state: TaskState, action: Float32Array, wanted: Float64Array): void;

  /** Writes the action that would have asked for the last command. Learning from demonstrations needs it. */
  readonly achieved?: (state: TaskState, action: Float64Array) => void;

  /**
   * Draws an episode's first pose, for a simulator, into `state.position` and `state.velocity`. To place a loose
   * object, it writes x, y and heading into the signal of the object's name.
   */
  drawPose(state: TaskState, random: Random): void;

  /** Draws an episode's goals into `state.memory`, for use where no one outside supplies them. */
  drawGoals(state: TaskState, random: Random): void;

  /** Writes the drawn goals, as they stand at `state.tick`, into the outside signals. Call before `observe`. */
  supplyGoals(state: TaskState): void;

  /** For the tick that has just led to this state. */
  reward(state: TaskState): number;

  /** Whether the task itself has ended, by success or by failure. */
  ended(state: TaskState): boolean;

  /** Whether the goal is met now. Null if the task has no notion of success. */
  readonly succeeded: ((state: TaskState) => boolean) | null;
}
