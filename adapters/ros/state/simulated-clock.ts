import type { Clock } from "../../../src/core/clock.js";
import { field, types } from "../messages.js";
import type { Inbox, Source } from "./source.js";

/** Sums of periods and a simulator's stamps round differently. */
const toleranceSeconds = 1e-6;

/**
 * Follows a simulator's `/clock`, but never goes back. Once that has stood still for `patienceSeconds`, time runs on
 * by itself, so that the state goes stale, the gate stops, and the program can end.
 */
export class SimulatedClock implements Clock {
  /** The simulator's own time. */
  simulatedSeconds = NaN;
  readonly #patienceSeconds: number;
  #nowSeconds = 0;
  #advancedAtMs = performance.now();
  #deadline = Infinity;
  #wake = (): void => {};
  #timer: NodeJS.Timeout | undefined;

  constructor(patienceSeconds: number) {
    this.#patienceSeconds = patienceSeconds;
  }

  now(): number {
    return this.#nowSeconds;
  }

  wakeAt(seconds: number, wake: () => void): void {
    this.#deadline = seconds;
    this.#wake = wake;
    const stillSeconds = (performance.now() - this.#advancedAtMs) / 1000;
    const waitSeconds = Math.max(this.#patienceSeconds - stillSeconds, seconds - this.#nowSeconds);
    this.#timer = setTimeout(() => this.#advance(this.#deadline - this.#nowSeconds), waitSeconds * 1000);
    this.#advance(0);
  }

  /** Lets a waiting loop go at once, since no more time will come. */
  close(): void {
    if (this.#deadline < Infinity) this.#advance(this.#deadline - this.#nowSeconds);
  }

  source(topic: string, inbox: Inbox): Source {
    let lastSeconds = NaN;
    const source = {
      topic,
      type: types.clock,
      isAwaited: true,
      receive: (message: unknown): void => {
        const seconds = inbox.time(field(message, "clock"));
        if (Number.isNaN(seconds)) return;
        const elapsedSeconds = seconds - lastSeconds;
        this.simulatedSeconds = lastSeconds = seconds;
        if (elapsedSeconds < 0) inbox.alert(`the time on ${topic} went back, so the simulator has been reset.`);
        if (!(elapsedSeconds > 0)) return;
        source.isAwaited = false;
        this.#advancedAtMs = performance.now();
        this.#advance(elapsedSeconds);
      },
    };
    return source;
  }

  #advance(seconds: number): void {
    this.#nowSeconds += seconds;
    if (this.#nowSeconds < this.#deadline - toleranceSeconds) return;
    this.#deadline = Infinity;
    clearTimeout(this.#timer);
    setImmediate(this.#wake);
  }
}
