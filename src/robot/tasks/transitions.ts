import type { Limits } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { TaskState } from "./state.js";
import type { Task } from "./task.js";

/** A recorded moment in the task's own layout: what was measured then, and the command that had led to it. */
export interface Sample {
  readonly seconds: number;
  readonly position: readonly number[];
  readonly velocity: readonly number[];
  readonly effort: readonly number[];
  readonly signals: readonly number[];
  readonly command: readonly number[];
}

export interface Transitions {
  /** [steps + 1, observation size] */
  readonly observations: Float32Array;
  /** [steps, action size], from -1 to 1. */
  readonly actions: Float32Array;
  readonly rewards: Float32Array;
  /** Whether the task itself ended at the last step. */
  readonly terminated: boolean;
  /** In how many steps the recorded motion was more than an action can ask for. */
  readonly clippedSteps: number;
}

const jointArrays = ["position", "velocity", "effort"] as const;
/** An action this little past its bound is the gate's rounding, and not a faster motion. */
const clipTolerance = 1.1;

/**
 * Replays unbroken samples, of any rate, through a task at the robot's rate. Each step's action is the one that would
 * have asked for the recorded command. With `stopsAtEnd`, whatever follows the task's own end is left out.
 */
export function toTransitions(task: Task, robot: Limits, samples: readonly Sample[], stopsAtEnd: boolean): Transitions {
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const mostSteps = Math.round((last.seconds - first.seconds) * robot.rate);
  const [observationSize, actionSize] = [task.observation.names.length, task.action.names.length];
  const observations = new Float32Array((mostSteps + 1) * observationSize);
  const actions = new Float32Array(mostSteps * actionSize);
  const rewards = new Float32Array(mostSteps);
  const state = new TaskState(task, robot);
  const command = new Float64Array(robot.joints.length);
  const { high } = task.action;
  let before = 0;

  function measureAt(seconds: number): void {
    while (before < samples.length - 1 && samples[before + 1].seconds <= seconds) before++;
    const [from, to] = [samples[before], samples[before + 1] ?? last];
    const share = from === to ? 0 : (seconds - from.seconds) / (to.seconds - from.seconds);
    const blend = (name: keyof Omit<Sample, "seconds">, into: Float64Array): void =>
      from[name].forEach((value, at) => (into[at] = value + share * (to[name][at] - value)));
    for (const name of jointArrays) blend(name, state[name]);
    blend("command", command);
    // A heading that wraps, or a goal that was changed, has no values in between.
    state.signals.set((share < 0.5 ? from : to).signals);
  }

  measureAt(first.seconds);
  state.begin(command);
  task.observe(state, observations.subarray(0, observationSize));
  let [steps, clippedSteps, terminated] = [0, 0, false];
  while (steps < mostSteps && !terminated) {
    // The last step ends on the last sample, since that is where a success shows.
    measureAt(steps + 1 < mostSteps ? first.seconds + (steps + 1) / robot.rate : last.seconds);
    state.advance(command);
    state.previousAction.set(state.action);
    task.achieved!(state, state.action);
    if (state.action.some((value, at) => Math.abs(value) > clipTolerance * high[at])) clippedSteps++;
    state.action.set(state.action.map((value, at) => clamp(value, -high[at], high[at])));
    state.action.forEach((value, at) => (actions[steps * actionSize + at] = value / high[at]));
    rewards[steps++] = task.reward(state);
    terminated = stopsAtEnd && task.ended(state);
    task.observe(state, observations.subarray(steps * observationSize, (steps + 1) * observationSize));
  }
  return {
    observations: observations.slice(0, (steps + 1) * observationSize),
    actions: actions.slice(0, steps * actionSize),
    rewards: rewards.slice(0, steps),
    terminated,
    clippedSteps,
  };
}
