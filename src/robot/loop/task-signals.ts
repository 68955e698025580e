import { suggest } from "../../config/nearest.js";
import { describeValue } from "../../config/problems.js";
import type { Clock } from "../../core/clock.js";
import type { RobotState, Signal } from "../../core/driver.js";
import { InputError } from "../../core/errors.js";
import type { SignalNeed } from "../tasks/task.js";

export type SignalValues = Readonly<Record<string, number | readonly number[]>>;

const defaultTimeoutSeconds = 0.5;
/** A stamp further ahead than this is in another unit, or from a machine whose clock is wrong. */
const maxClockSkewSeconds = 1;

/** A goal stands until the next one, and may be made up. Any other signal describes the world, and goes out of date. */
export function isGoal({ name, from }: SignalNeed): boolean {
  return from === "outside" && name.startsWith("goal");
}

/** The signals that a task reads: the driver's own, and those given from outside. */
export class TaskSignals {
  /** The driver's state, with the outside signals among its own. */
  readonly state: RobotState;
  readonly outside: readonly SignalNeed[];
  /** Whether a goal has been given, from outside or by the driver. */
  get hasGoal(): boolean {
    for (let at = 0; at < this.#needs.length; at++) {
      if (isGoal(this.#needs[at]) && this.#signal(this.#needs[at].name).stampSeconds > -Infinity) return true;
    }
    return false;
  }

  readonly #needs: readonly SignalNeed[];
  readonly #clock: Clock;
  readonly #timeoutSeconds: number;

  constructor(needs: readonly SignalNeed[], robot: RobotState, clock: Clock, timeoutSeconds = defaultTimeoutSeconds) {
    this.state = { ...robot, signals: new Map(robot.signals) };
    this.outside = needs.filter(({ name, from }) => from === "outside" && !robot.signals.has(name));
    for (const { name, size } of this.outside) {
      this.state.signals.set(name, { values: new Float64Array(size), stampSeconds: -Infinity });
    }
    this.#needs = needs;
    this.#clock = clock;
    this.#timeoutSeconds = timeoutSeconds;
  }

  /** Values that never go out of date. */
  fix(values: Readonly<Record<string, unknown>>): void {
    this.#store(values, Infinity);
  }

  /** Values as they were at `unixSeconds`, by default now. One older than the value held is ignored. */
  set(values: Readonly<Record<string, unknown>>, unixSeconds: unknown = Date.now() / 1000): void {
    const ageSeconds = typeof unixSeconds === "number" ? Date.now() / 1000 - unixSeconds : NaN;
    if (!Number.isFinite(ageSeconds) || ageSeconds < -maxClockSkewSeconds) {
      throw new InputError(
        `stamp: expected seconds since 1970, no later than now, found ${describeValue(unixSeconds)}.`,
      );
    }
    this.#store(values, this.#clock.now() - Math.max(0, ageSeconds));
  }

  /** The first signal that has never had a value. */
  firstMissing(drawsGoals: boolean): string | undefined {
    for (let at = 0; at < this.#needs.length; at++) {
      const need = this.#needs[at];
      if (!(drawsGoals && isGoal(need)) && this.#signal(need.name).stampSeconds === -Infinity) return need.name;
    }
    return undefined;
  }

  /** Why a signal that once had a value can no longer be trusted. */
  staleness(nowSeconds: number): string | undefined {
    for (let at = 0; at < this.#needs.length; at++) {
      const { name } = this.#needs[at];
      const ageSeconds = nowSeconds - this.#signal(name).stampSeconds;
      if (ageSeconds > this.#timeoutSeconds && ageSeconds < Infinity && !isGoal(this.#needs[at])) {
        return `signal "${name}" is ${ageSeconds.toFixed(2)} s old, and the limit is ${this.#timeoutSeconds} s`;
      }
    }
    return undefined;
  }

  #signal(name: string): Signal {
    return this.state.signals.get(name)!;
  }

  #store(values: Readonly<Record<string, unknown>>, stampSeconds: number): void {
    const checked = Object.entries(values).map(
      ([name, value]) => [this.#signal(name), this.#check(name, value)] as const,
    );
    for (const [signal, numbers] of checked) {
      if (stampSeconds < signal.stampSeconds && signal.stampSeconds < Infinity) continue;
      signal.values.set(numbers);
      signal.stampSeconds = stampSeconds;
    }
  }

  #check(name: string, value: unknown): number[] {
    const need = this.outside.find((need) => need.name === name);
    if (!need) {
      const names = this.outside.map((need) => need.name);
      throw new InputError(`the task takes no signal "${name}" from outside. ${suggest(name, names)}`);
    }
    const numbers = [value].flat();
    if (numbers.length === need.size && numbers.every(Number.isFinite)) return numbers as number[];
    const found = `[${numbers.slice(0, 12).map(describeValue).join(", ")}]`;
    throw new InputError(
      `signal "${name}": expected ${need.size} finite number${need.size > 1 ? "s" : ""}, found ${found}.`,
    );
  }
}
