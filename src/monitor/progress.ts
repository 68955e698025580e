import { roughly } from "../core/numbers.js";
import type { Reporter } from "../core/reporter.js";

export interface ProgressOptions {
  readonly totalSteps: number;
  /** Where a resumed run begins. */
  readonly firstStep?: number;
  /** By default standard error. */
  readonly output?: { write(text: string): unknown; readonly isTTY?: boolean; readonly columns?: number };
  readonly nowMs?: () => number;
}

const barPeriodMs = 200;
const linePeriodMs = 10_000;
/** The rate looks back only this far, since the random steps at a run's start are far quicker than the rest. */
const rateWindowMs = 5000;
const barWidth = 20;
const eraseLine = "\r\x1b[K";

/** A bar with steps/s, return and time left on a terminal; elsewhere the same figures as an occasional line. */
export class Progress {
  readonly #totalSteps: number;
  readonly #output: NonNullable<ProgressOptions["output"]>;
  readonly #nowMs: () => number;
  readonly #isTerminal: boolean;
  readonly #samples: { ms: number; step: number }[];
  #step: number;
  #meanReturn: number | undefined;
  #lastLineMs: number;
  #bar = "";
  #isClosed = false;

  constructor({
    totalSteps,
    firstStep = 0,
    output = process.stderr,
    nowMs = () => performance.now(),
  }: ProgressOptions) {
    this.#totalSteps = totalSteps;
    this.#output = output;
    this.#nowMs = nowMs;
    this.#isTerminal = output.isTTY === true;
    this.#step = firstStep;
    this.#lastLineMs = nowMs();
    this.#samples = [{ ms: this.#lastLineMs, step: firstStep }];
  }

  /** Cheap enough to call at every step. A return that is left out keeps its last value. */
  update(step: number, meanReturn?: number): void {
    this.#step = step;
    this.#meanReturn = meanReturn ?? this.#meanReturn;
    const ms = this.#nowMs();
    if (this.#isClosed || ms - this.#samples.at(-1)!.ms < barPeriodMs) return;
    this.#samples.push({ ms, step });
    while (ms - this.#samples[1].ms >= rateWindowMs) this.#samples.shift();
    if (this.#isTerminal || ms - this.#lastLineMs >= linePeriodMs) this.#show(ms);
  }

  /** Prints a line above the bar. */
  readonly print: Reporter = (line) => {
    this.#output.write(`${this.#bar && eraseLine}${line}\n${this.#bar}`);
  };

  /** Leaves the last figures on a line of their own. Safe to call twice. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#show(this.#nowMs());
    if (this.#isTerminal) this.#output.write("\n");
    this.#bar = "";
  }

  #show(ms: number): void {
    const figures = this.#figures(ms);
    if (!this.#isTerminal) {
      this.#lastLineMs = ms;
      this.#output.write(`${figures}\n`);
      return;
    }
    // A line that wraps cannot be erased, so the bar gives way first and then the figures are cut.
    const room = (this.#output.columns || 80) - 1;
    const width = Math.max(0, Math.min(barWidth, room - figures.length - 1));
    const filled = Math.floor(width * Math.min(1, this.#step / this.#totalSteps));
    this.#bar = `${"█".repeat(filled).padEnd(width, "░")} ${figures}`.trimStart().slice(0, room);
    this.#output.write(eraseLine + this.#bar);
  }

  #figures(ms: number): string {
    const [oldest] = this.#samples;
    const stepsPerSecond = ((this.#step - oldest.step) * 1000) / (ms - oldest.ms);
    const stepsLeft = this.#totalSteps - this.#step;
    const parts = [`${grouped(this.#step)}/${grouped(this.#totalSteps)}`];
    const hasRate = stepsPerSecond > 0 && stepsPerSecond < Infinity;
    if (hasRate) parts.push(`${rounded(stepsPerSecond)} steps/s`);
    if (this.#meanReturn !== undefined) parts.push(`return ${rounded(this.#meanReturn)}`);
    if (hasRate && stepsLeft > 0 && !this.#isClosed) parts.push(`${duration(stepsLeft / stepsPerSecond)} left`);
    return parts.join("  ");
  }
}

function grouped(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

function rounded(value: number): string {
  return Math.abs(value) >= 100 ? grouped(value) : String(roughly(value));
}

function duration(exactSeconds: number): string {
  const seconds = Math.ceil(exactSeconds);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  if (hours > 0) return `${hours} h ${minutes} min`;
  return minutes > 0 ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}
