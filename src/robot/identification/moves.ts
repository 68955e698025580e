import type { JointLimits, Limits } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { deviation, joined } from "./series.js";

/** An unbroken stretch of what a robot was told and did. Each list has a column for every joint of the robot. */
export interface Move {
  readonly times: Float64Array;
  /** The tick at which it starts. Earlier ones are kept since their commands may still be on the way. */
  readonly first: number;
  readonly commands: readonly Float64Array[];
  readonly positions: readonly Float64Array[];
  /** What is compared: the position of a joint that is told one, and otherwise its speed. */
  readonly measured: readonly Float64Array[];
  readonly velocities: readonly Float64Array[];
}

/** A simulated joint's counterpart of `measured`, at even steps. */
export interface Path {
  readonly startSeconds: number;
  readonly stepSeconds: number;
  readonly values: Float64Array;
}

export const longestDelaySeconds = 1;
/** A simulation starts from a guess at the robot's state, which takes about this long to be forgotten. */
const settleSeconds = 0.2;
/** Fitting takes time in proportion, and gains little from more. */
const mostWindows = 16;

/** How much of a joint's `measured` counts for as much as a radian of an arm's. */
export function sizeOf({ mode, unit, velocity }: JointLimits): number {
  return mode === "position" ? (unit === "rad" ? 1 : 0.1) : velocity;
}

export function measuredUnit({ mode, unit }: JointLimits): string {
  return mode === "position" ? unit : `${unit}/s`;
}

/** Whether a joint's commands vary enough for its response to show above an encoder's steps. */
export function isExercised({ commands, first }: Move, limits: Limits, index: number): boolean {
  const joint = limits.joints[index];
  return deviation(commands[index].subarray(first)) > 0.005 * (joint.mode === "effort" ? joint.effort : sizeOf(joint));
}

export function windowSeconds({ rate }: Limits): number {
  return Math.max(2.5, 20 / rate);
}

/** Short stretches in which one of `joints` moves, taken evenly from all of `moves`. */
export function windowsOf(moves: readonly Move[], limits: Limits, joints: readonly number[]): Move[] {
  const windows = moves.flatMap((move) => {
    const { length } = move.times;
    const count = Math.round(length / limits.rate / windowSeconds(limits));
    return Array.from({ length: count }, (_, at): Move => {
      const [first, end] = [at, at + 1].map((edge) => Math.floor((edge * length) / count));
      const from = Math.max(0, first - Math.ceil(longestDelaySeconds * limits.rate));
      const cut = (column: Float64Array): Float64Array => column.subarray(from, end);
      return {
        times: cut(move.times),
        first: first - from,
        commands: move.commands.map(cut),
        positions: move.positions.map(cut),
        measured: move.measured.map(cut),
        velocities: move.velocities.map(cut),
      };
    });
  });
  const active = windows.filter((window) => joints.some((joint) => isExercised(window, limits, joint)));
  const count = Math.min(mostWindows, active.length);
  return Array.from({ length: count }, (_, at) => active[Math.floor((at * active.length) / count)]);
}

export function blankPath({ times }: Move, startSeconds: number, stepSeconds: number): Path {
  const steps = Math.ceil((times[times.length - 1] - startSeconds) / stepSeconds);
  return { startSeconds, stepSeconds, values: new Float64Array(steps + 1) };
}

/** What reaches a joint's actuator during each step of `path`. Each is a mean, so any change of delay shows in it. */
export function delivered(move: Move, joint: number, path: Path, delaySeconds: number, backlash: number): Float64Array {
  const { times } = move;
  const { startSeconds, stepSeconds } = path;
  const commands = move.commands[joint];
  let [tick, value] = [0, commands[0]];
  return path.values.map((_, step) => {
    const from = startSeconds + step * stepSeconds - delaySeconds;
    let result = value;
    while (times[tick + 1] < from + stepSeconds) {
      const command = commands[++tick];
      const next = clamp(value, command - backlash / 2, command + backlash / 2);
      result += (next - value) * Math.min(1, 1 - (times[tick] - from) / stepSeconds);
      value = next;
    }
    return result;
  });
}

/** The part of one of a move's columns that is compared with a simulation. */
export function compared({ times, first }: Move, column: Float64Array): Float64Array {
  const from = times.findIndex((seconds) => seconds >= times[first] + settleSeconds);
  return column.subarray(from < 0 ? times.length : from);
}

/** A path at a move's compared ticks, as if it ran `lateSeconds` behind. */
export function sampled(move: Move, { startSeconds, stepSeconds, values }: Path, lateSeconds = 0): Float64Array {
  return compared(move, move.times).map((seconds) => {
    const place = Math.max(0, (seconds - lateSeconds - startSeconds) / stepSeconds);
    const before = Math.min(Math.floor(place), values.length - 2);
    return values[before] + (place - before) * (values[before + 1] - values[before]);
  });
}

/** One joint at the compared ticks of all the moves, end to end. */
export function measuredOver(moves: readonly Move[], joint: number): Float64Array {
  return joined(moves.map((move) => compared(move, move.measured[joint])));
}

/** For each move, each joint's path. */
export type Replayed = readonly (readonly Path[])[];

export function simulatedOver(moves: readonly Move[], paths: Replayed, joint: number, lateSeconds = 0): Float64Array {
  return joined(moves.map((move, at) => sampled(move, paths[at][joint], lateSeconds)));
}
