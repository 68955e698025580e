import { z } from "zod";
import { quantity } from "../../src/config/units.js";
import { ReinsError } from "../../src/core/errors.js";
import { median } from "../../src/core/numbers.js";
import { type Link, wireSeconds } from "./link.js";

/** What one tick asks of a link. */
export interface Cycle {
  readonly link: Link;
  /** The size of a tick's command. */
  readonly writeBytes: number;
  /** How to make it faster. */
  readonly remedy: string;
  read(): Promise<unknown>;
}

export interface CycleTiming {
  /** The median time of a read. */
  readonly roundTripSeconds: number;
  readonly highestRate: number;
}

/** The share of a tick that a read and a write may take, which leaves the rest to the controller. */
const linkShare = 0.8;
/** The share of a tick that a read may go on retrying. */
const retryShare = 0.7;
const samples = 9;
/** A busy moment on the host should not be taken for a slow link. */
const rounds = 3;

export async function timeCycle(cycle: Cycle): Promise<CycleTiming> {
  const { link, writeBytes } = cycle;
  const seconds: number[] = [];
  while (seconds.length < samples) {
    const start = link.nowSeconds();
    await cycle.read();
    seconds.push(link.nowSeconds() - start);
  }
  const roundTripSeconds = median(seconds);
  return {
    roundTripSeconds,
    highestRate: Math.floor(linkShare / (roundTripSeconds + wireSeconds(writeBytes, link.baud))),
  };
}

export function describeSlowness(
  { link, remedy }: Cycle,
  { roundTripSeconds, highestRate }: CycleTiming,
  rate: number,
): string {
  const measured = `A round trip on ${link.name} takes ${(roundTripSeconds * 1000).toFixed(1)} ms`;
  const timer = "On an FTDI adapter, set the USB latency timer to 1 ms: `reins doctor` shows how.";
  return `${measured}, which allows a rate of ${highestRate} Hz, not ${rate}. Lower the rate, or speed the link up. ${timer} ${remedy}`.trim();
}

/** How long a tick's read may wait: for one attempt, and for all of them. */
export interface ReadBudget {
  readonly attemptSeconds: number;
  readonly totalSeconds: number;
}

/** How often a request is sent before giving up. */
export const attempts = 3;

/** Measures the link, and throws if it cannot hold `rate`. */
export async function budgetReads(cycle: Cycle, rate: number): Promise<ReadBudget> {
  for (let round = 1; ; round++) {
    const timing = await timeCycle(cycle);
    if (timing.highestRate >= rate) {
      const leastSeconds = 1.25 * timing.roundTripSeconds + 0.0005;
      const totalSeconds = Math.max(leastSeconds, retryShare / rate);
      return { attemptSeconds: Math.max(leastSeconds, totalSeconds / attempts), totalSeconds };
    }
    if (round === rounds) throw new ReinsError(describeSlowness(cycle, timing, rate));
  }
}

/** A robot file's `watchdog`. Shorter than two ticks, it would trip in normal running. */
export function watchdogSchema(rate: number, longestSeconds: number): z.ZodType<number> {
  return quantity(
    "s",
    z
      .number()
      .min(Math.max(2 / rate, 0.02))
      .max(longestSeconds),
  ).prefault(Math.max(0.2, 2 / rate));
}
