import { roughly } from "../../core/numbers.js";
import type { Policy } from "../../core/policy.js";
import type { Reporter } from "../../core/reporter.js";

/** An observation that left the range seen in training. */
export interface Excursion {
  readonly name: string;
  readonly unit: string;
  /** On how many ticks. */
  readonly ticks: number;
  readonly furthest: number;
  readonly low: number;
  readonly high: number;
}

/** A policy copes just outside its range, and a value that never varied in simulation has noise on a robot. */
const marginShare = 0.05;
const leastMargin = 0.01;

export function describeExcursion({ name, unit, furthest, low, high }: Excursion): string {
  return `"${name}" reached ${`${roughly(furthest)} ${unit}`.trim()}, and training saw ${roughly(low)} to ${roughly(high)}`;
}

/** Notices where a policy is asked about what it never saw. Only an observation's first excursion allocates. */
export class RangeWatch {
  readonly #policy: Policy;
  readonly #report: Reporter | undefined;
  readonly #ignored: readonly boolean[];
  readonly #ticks: Float64Array;
  readonly #excess: Float64Array;
  /** For each observation: its furthest value, and the range at that time, since a policy can be swapped. */
  readonly #worst: Float64Array;

  /** A robot that is not armed never follows its commands, so in a rehearsal its lag says nothing. */
  constructor(policy: Policy, report?: Reporter, isRehearsal = false) {
    this.#ignored = policy.spec.observation.names.map((name) => isRehearsal && name.startsWith("lag."));
    const size = policy.spec.observation.names.length;
    this.#policy = policy;
    this.#report = report;
    this.#ticks = new Float64Array(size);
    this.#excess = new Float64Array(size);
    this.#worst = new Float64Array(3 * size);
  }

  check(observation: Float32Array): void {
    const range = this.#policy.trainedRange;
    if (!range) return;
    for (let at = 0; at < observation.length; at++) {
      const low = range.low[at];
      const high = range.high[at];
      const excess = Math.max(low - observation[at], observation[at] - high);
      if (this.#ignored[at] || !(excess > leastMargin + marginShare * (high - low))) continue;
      if (excess > this.#excess[at]) {
        this.#excess[at] = excess;
        this.#worst[3 * at] = observation[at];
        this.#worst[3 * at + 1] = low;
        this.#worst[3 * at + 2] = high;
      }
      if (this.#ticks[at]++ === 0) this.#report?.(`Warning: observation ${describeExcursion(this.#excursion(at))}.`);
    }
  }

  excursions(): Excursion[] {
    return [...this.#ticks.keys()].filter((at) => this.#ticks[at] > 0).map((at) => this.#excursion(at));
  }

  #excursion(at: number): Excursion {
    const { names, units } = this.#policy.spec.observation;
    const [furthest, low, high] = this.#worst.subarray(3 * at);
    return { name: names[at], unit: units[at], ticks: this.#ticks[at], furthest, low, high };
  }
}
