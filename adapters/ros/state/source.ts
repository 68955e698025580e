import { createRobotState, type RobotState } from "../../../src/core/driver.js";
import type { Subscription } from "../link/connection.js";
import { type RosVersion, secondsOf, versionOf } from "../messages.js";

/** A topic that feeds the robot's state, for the life of one connection. */
export interface Source extends Subscription {
  /** Whether the robot must not be armed until more has come. */
  readonly isAwaited: boolean;
  /** What is wrong with the messages so far, if any have come. */
  readonly shortfall?: string | undefined;
}

/** Tells a new measurement from one that is being repeated. */
export class Stamps {
  /** Whether the last message carried the same stamp as the one before. */
  frozen = false;
  #lastSeconds = NaN;

  /** A first stamp does not count, since it may be the only one. A publisher that does not stamp is trusted. */
  advances(seconds: number): boolean {
    if (!seconds) return true;
    const isFirst = Number.isNaN(this.#lastSeconds);
    this.frozen = seconds === this.#lastSeconds;
    this.#lastSeconds = seconds;
    return !isFirst && !this.frozen;
  }
}

export function frozenStamps(topic: string): string {
  return `the stamps on ${topic} are frozen, so its values may be old. Is its driver stuck, or its simulator paused?`;
}

/** Holds what has arrived until the next `read`. */
export class Inbox {
  /** A stamp of 0 here marks what is new. */
  readonly #latest: RobotState;
  /** Faults that stand until their source clears them. */
  readonly #standing = new Map<string, string>();
  #passing: string | undefined;

  constructor(
    readonly state: RobotState,
    /** As the robot file says, or else as the first stamp is spelt. */
    public version: RosVersion | undefined,
  ) {
    const sizes = Object.fromEntries([...state.signals].map(([name, { values }]) => [name, values.length]));
    this.#latest = createRobotState(state.position.length, sizes);
  }

  /** The seconds of a time that a message carried. */
  time(stamp: unknown): number {
    this.version ??= versionOf(stamp);
    return secondsOf(stamp);
  }

  joint(index: number, position: number, velocity: number, effort: number): void {
    const latest = this.#latest;
    latest.position[index] = position;
    latest.velocity[index] = velocity;
    latest.effort[index] = effort;
    latest.stampSeconds[index] = 0;
  }

  signal(name: string, values: ArrayLike<number>, isNew = true): void {
    const signal = this.#latest.signals.get(name)!;
    signal.values.set(values);
    if (isNew) signal.stampSeconds = 0;
  }

  /** Whether every joint that has been heard from gave this quantity. */
  has(quantity: "position" | "velocity" | "effort"): boolean {
    const latest = this.#latest;
    return latest[quantity].every((value, at) => !Number.isNaN(value) || latest.stampSeconds[at] === -Infinity);
  }

  /** A fault that shows for one `read`. */
  alert(message: string): void {
    this.#passing ??= message;
  }

  /** A fault that stands until the same `key` is given undefined. However brief, it shows. */
  setFault(key: string, message: string | undefined): void {
    if (message === undefined) return void this.#standing.delete(key);
    this.#standing.set(key, message);
    this.alert(message);
  }

  get standingFault(): string | undefined {
    return this.#standing.size === 0 ? undefined : this.#standing.values().next().value;
  }

  /** Brings `state` up to date. `problem` is the link's own. */
  deliver(nowSeconds: number, problem: string | null): void {
    const { state } = this;
    const latest = this.#latest;
    for (let at = 0; at < state.position.length; at++) {
      if (latest.stampSeconds[at] !== 0) continue;
      state.position[at] = latest.position[at];
      state.velocity[at] = latest.velocity[at];
      state.effort[at] = latest.effort[at];
      state.stampSeconds[at] = nowSeconds;
      latest.stampSeconds[at] = NaN;
    }
    for (const [name, signal] of latest.signals) {
      const shown = state.signals.get(name)!;
      shown.values.set(signal.values);
      if (signal.stampSeconds === 0) shown.stampSeconds = nowSeconds;
      signal.stampSeconds = NaN;
    }
    const message = this.#passing ?? problem ?? this.standingFault;
    state.fault = message === undefined ? null : { joint: null, message };
    this.#passing = undefined;
  }
}
