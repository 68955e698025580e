import { InputError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import type { Demonstration } from "../learn/learner.js";
import type { RobotDescription } from "../robot/description/description.js";
import type { RobotSource } from "../robot/source.js";
import { loadTask } from "../robot/tasks/load.js";
import { TaskState } from "../robot/tasks/state.js";
import type { Task } from "../robot/tasks/task.js";
import { toTransitions, type Sample, type Transitions } from "../robot/tasks/transitions.js";
import type { Episode } from "../store/recording/episode-reader.js";
import { readRecording } from "../store/recording/folder.js";

export interface DemonstrationOptions {
  /** The task's module, if it is one. */
  readonly taskFile?: string | undefined;
  /** "task" computes each reward again. "marks" gives 1 for the last step of an episode marked a success, else 0. */
  readonly rewards?: "task" | "marks" | undefined;
  readonly report?: Reporter | undefined;
}

/** What the robot did in a longer gap between ticks is not known. */
const longestGapSeconds = 0.5;

/** Turns a recording, of any rate, into the task's own observations, actions and rewards. */
export async function readDemonstrations(
  path: string,
  source: RobotSource,
  { taskFile, rewards = "task", report }: DemonstrationOptions = {},
): Promise<Demonstration[]> {
  const { robot } = source;
  const task = await loadTask(source, taskFile);
  if (!task.achieved) {
    throw new InputError(`The task "${task.name}" has no "achieved" method, which turns commands into its actions.`);
  }
  const episodes = readRecording(path);
  for (const episode of episodes) checkRecorded(episode, task, robot);
  if (rewards === "marks" && !episodes.some(({ outcome }) => outcome === "success")) {
    throw new InputError(`${path}: no episode is marked a success, so the marks give no reward.`);
  }

  // An episode with no mark may have been a success, and must not be learned as a failure.
  const used = episodes.filter(({ outcome }) => rewards === "task" || outcome === "success" || outcome === "failure");
  const pieces = used.flatMap((episode) => {
    const shown = convert(episode, task, robot, rewards === "task");
    return rewards === "task"
      ? shown
      : shown.map((it) => marked(it, episode.outcome === "success" && it === shown.at(-1)));
  });
  if (pieces.length === 0) {
    throw new InputError(`${path}: no episode has a whole step in which the robot was commanded and all was measured.`);
  }
  const sum = (count: (piece: Transitions) => number): number => pieces.reduce((all, it) => all + count(it), 0);
  const [steps, clipped, ends] = [
    sum((it) => it.rewards.length),
    sum((it) => it.clippedSteps),
    sum((it) => +it.terminated),
  ];
  report?.(
    `Demonstrations: ${steps} steps from ${used.length} of ${episodes.length} episodes, ${ends} of which end the task.`,
  );
  if (clipped > 0) report?.(`In ${clipped} of those steps the robot moved faster than the task's actions can ask.`);
  return pieces;
}

function marked(piece: Transitions, succeeds: boolean): Transitions {
  const rewards = piece.rewards.map((_, step) => Number(succeeds && step === piece.rewards.length - 1));
  return { ...piece, rewards, terminated: succeeds };
}

/** An episode's unbroken stretches, up to the task's end. */
function convert(episode: Episode, task: Task, robot: RobotDescription, stopsAtEnd: boolean): Transitions[] {
  const pieces: Transitions[] = [];
  for (const samples of stretchesOf(episode, task, robot)) {
    const piece = toTransitions(task, robot, samples, stopsAtEnd);
    const { names } = task.observation;
    const lacking = piece.observations.findIndex((value) => !Number.isFinite(value));
    if (lacking >= 0) {
      throw new InputError(
        `${episode.path}: the observation "${names[lacking % names.length]}" cannot be computed from it.`,
      );
    }
    if (!piece.actions.every(Number.isFinite) || !piece.rewards.every(Number.isFinite)) {
      throw new InputError(`${episode.path}: the task's actions and rewards cannot be computed from it.`);
    }
    if (piece.rewards.length > 0) pieces.push(piece);
    if (piece.terminated) break;
  }
  return pieces;
}

function stretchesOf(episode: Episode, task: Task, robot: RobotDescription): Sample[][] {
  const recorded = episode.header.robot;
  const columns = robot.joints.map(({ name }) => recorded.joints.findIndex((joint) => joint.name === name));
  // Plain arrays, since a short typed one takes several times the memory.
  const inOrder = (values: Float64Array): number[] => columns.map((column) => values[column] ?? NaN);
  const needed = task.needs.measurements.map(({ joint, quantity }) => {
    return { quantity, at: robot.joints.findIndex(({ name }) => name === joint) };
  });

  const stretches: Sample[][] = [[]];
  let previous: { seconds: number; applied: number[]; isCommanded: boolean } | undefined;
  let hasBegun = false;
  for (const event of episode.events()) {
    if (event.kind === "frame") continue;
    const { seconds, position, velocity, effort, signals } = event.kind === "tick" ? event.tick : event.observation;
    // The slow approach to a leader's pose, or the wait for a first key, shows nothing of the task.
    hasBegun ||= event.kind === "tick" && event.tick.commander !== "guard";
    if (hasBegun && previous) {
      const sample: Sample = {
        seconds,
        position: inOrder(position),
        velocity: inOrder(velocity),
        effort: inOrder(effort),
        signals: task.needs.signals.flatMap(({ name }) => [...signals[name]]),
        command: previous.applied,
      };
      const isWhole =
        previous.isCommanded &&
        sample.signals.every(Number.isFinite) &&
        needed.every((need) => Number.isFinite(sample[need.quantity][need.at]));
      if (!isWhole || seconds - previous.seconds > longestGapSeconds + 1 / recorded.rate) stretches.push([]);
      if (isWhole) stretches[stretches.length - 1].push(sample);
    }
    if (event.kind === "final") continue;
    const { applied } = event.tick;
    previous = { seconds, applied: inOrder(applied), isCommanded: applied.some(Number.isFinite) };
  }
  return stretches.filter(({ length }) => length > 1);
}

/** Refuses a recording that lacks what the task reads, and names the observations that depend on it. */
function checkRecorded({ path, header }: Episode, task: Task, robot: RobotDescription): void {
  const state = new TaskState(task, robot);
  const lacks = new Set<string>();
  robot.joints.forEach(({ name, mode, unit }, at) => {
    const recorded = header.robot.joints.find((joint) => joint.name === name);
    if (recorded && (recorded.mode !== mode || recorded.unit !== unit)) {
      throw new InputError(
        `${path}: "${name}" was recorded in ${recorded.mode} mode and ${recorded.unit}, and the robot has ${mode} mode and ${unit}.`,
      );
    }
    if (!recorded && task.action.names.includes(name)) lacks.add(`the joint "${name}"`);
    for (const { quantity } of task.needs.measurements.filter(({ joint }) => joint === name)) {
      if (recorded && header.measures.includes(quantity)) continue;
      lacks.add(recorded ? `the joints' ${quantity}` : `the joint "${name}"`);
      state[quantity][at] = NaN;
    }
  });
  for (const { name, size } of task.needs.signals) {
    if (header.signals[name] === size) continue;
    lacks.add(`the signal "${name}" of size ${size}`);
    state.signal(name)!.fill(NaN);
  }
  if (lacks.size === 0) return;

  const observation = new Float32Array(task.observation.names.length);
  task.observe(state, observation);
  const names = task.observation.names.filter((_, at) => Number.isNaN(observation[at]));
  const purpose = names.length > 0 ? `the observations ${names.join(", ")}` : "its actions, rewards or end";
  throw new InputError(
    `${path} lacks ${[...lacks].join(" and ")}, which the task "${task.name}" needs for ${purpose}.`,
  );
}
