import type { RobotState } from "../../core/driver.js";
import type { Limits } from "../../core/limits.js";
import type { Controller, Controls, Wish } from "../loop/controller.js";
import { lead } from "./steering.js";

/** What one of the robot's joints was told and did, at each of an episode's times. */
export interface Track {
  readonly joint: number;
  readonly commands: Float64Array;
  /** Its position, or its speed if it is commanded by speed. */
  readonly measured: Float64Array;
}

export interface TrackingError {
  readonly joint: string;
  readonly unit: string;
  /** Null if it was never measured both then and now. */
  readonly rms: number | null;
  readonly max: number | null;
}

/** For a robot with tighter limits than the recorded one to get to the last pose. */
const catchUpSeconds = 1;

/** Sends an episode's commands at their own times, whatever the loop's rate, and compares what the robot does. */
export class Replay implements Controller {
  readonly commander = "script";
  /** Where to be before it begins. */
  readonly firstPose: number[];
  /** Whether the whole episode was played. */
  isComplete = false;
  readonly #limits: Limits;
  readonly #times: Float64Array;
  readonly #tracks: readonly Track[];
  readonly #wanted: Float64Array;
  readonly #errors: { count: number; squares: number; max: number }[];
  #startSeconds = NaN;
  #index = 0;

  constructor(limits: Limits, times: Float64Array, tracks: readonly Track[]) {
    this.#limits = limits;
    this.#times = times;
    this.#tracks = tracks;
    this.#wanted = new Float64Array(limits.joints.length);
    this.#errors = tracks.map(() => ({ count: 0, squares: 0, max: 0 }));
    this.firstPose = limits.joints.map(({ mode }, at) =>
      mode === "position" ? (tracks.find(({ joint }) => joint === at)?.commands[0] ?? NaN) : NaN,
    );
  }

  begin({ command }: Controls): void {
    this.#startSeconds = NaN;
    this.#index = 0;
    this.#wanted.set(command.values);
  }

  want(state: RobotState, nowSeconds: number, { command }: Controls): Wish {
    if (Number.isNaN(this.#startSeconds)) this.#startSeconds = nowSeconds - this.#times[0];
    const seconds = nowSeconds - this.#startSeconds;
    const times = this.#times;
    while (times[this.#index + 1] <= seconds) this.#index++;
    const overSeconds = seconds - times[times.length - 1];
    const isOver = overSeconds > 0.5 / this.#limits.rate;

    let hasArrived = true;
    for (let at = 0; at < this.#tracks.length; at++) {
      const { joint, commands } = this.#tracks[at];
      const isPosition = this.#limits.joints[joint].mode === "position";
      if (isPosition) this.#wanted[joint] = this.#target(this.#tracks[at], seconds);
      else this.#wanted[joint] = isOver ? 0 : this.#valueAt(commands, seconds);
      hasArrived &&= !isPosition || command.values[joint] === this.#wanted[joint];
      if (!isOver) this.#compare(at, state, seconds);
    }
    this.isComplete ||= isOver;
    return isOver && (hasArrived || overSeconds > catchUpSeconds) ? "done" : this.#wanted;
  }

  trackingErrors(): TrackingError[] {
    return this.#tracks.map(({ joint }, at) => {
      const { name, unit, mode } = this.#limits.joints[joint];
      const { count, squares, max } = this.#errors[at];
      const figures = count > 0 ? { rms: Math.sqrt(squares / count), max } : { rms: null, max: null };
      return { joint: name, unit: mode === "velocity" ? `${unit}/s` : unit, ...figures };
    });
  }

  /** Far enough ahead to keep up the recorded speed, but never beyond where the recording itself turns or stops. */
  #target({ joint, commands }: Track, seconds: number): number {
    const { joints, rate } = this.#limits;
    const next = this.#valueAt(commands, seconds);
    const speed = (next - this.#valueAt(commands, seconds - 1 / rate)) * rate;
    const allowed = Math.min(Math.abs(speed), joints[joint].velocity);
    const ahead = lead(joints[joint], allowed, rate);
    if (ahead === 0) return next;
    let furthest = 0;
    for (let at = this.#index + 1; this.#times[at] <= seconds + (2 * ahead) / allowed + 1 / rate; at++) {
      furthest = Math.max(furthest, Math.sign(speed) * (commands[at] - next));
    }
    return next + Math.sign(speed) * Math.min(furthest, ahead);
  }

  #compare(track: number, state: RobotState, seconds: number): void {
    const { joint, measured } = this.#tracks[track];
    const found = this.#limits.joints[joint].mode === "velocity" ? state.velocity[joint] : state.position[joint];
    const error = Math.abs(found - this.#valueAt(measured, seconds));
    if (Number.isNaN(error)) return;
    const errors = this.#errors[track];
    errors.count++;
    errors.squares += error * error;
    errors.max = Math.max(errors.max, error);
  }

  /** Interpolated, for a time that is no later than this tick's. */
  #valueAt(values: Float64Array, seconds: number): number {
    const times = this.#times;
    let at = this.#index;
    while (at > 0 && times[at] > seconds) at--;
    if (at === times.length - 1 || seconds <= times[at]) return values[at];
    return values[at] + ((values[at + 1] - values[at]) * (seconds - times[at])) / (times[at + 1] - times[at]);
  }
}
