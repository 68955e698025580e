export interface TimingSummary {
  readonly ticks: number;
  /** Ticks that never ran, because an earlier one was late or overran. */
  readonly missedDeadlines: number;
  /** How long after its deadline a tick began. Percentiles are rounded up, by 1% or 1 µs at most. */
  readonly latenessUs: { readonly p50: number; readonly p99: number; readonly max: number };
}

const bucketsPerFactorOfE = 100;
const longestLatenessUs = 1e9;

function bucketOf(latenessUs: number): number {
  return Math.floor(Math.log1p(Math.min(latenessUs, longestLatenessUs)) * bucketsPerFactorOfE);
}

/** Counts ticks in a histogram of fixed size, however long the run. */
export class Timing {
  readonly #counts = new Float64Array(bucketOf(longestLatenessUs) + 1);
  #ticks = 0;
  #missedDeadlines = 0;
  #maxUs = 0;

  add(latenessSeconds: number, missedDeadlines: number): void {
    const latenessUs = Math.max(0, latenessSeconds * 1e6);
    this.#counts[bucketOf(latenessUs)]++;
    this.#ticks++;
    this.#missedDeadlines += missedDeadlines;
    if (latenessUs > this.#maxUs) this.#maxUs = latenessUs;
  }

  summary(): TimingSummary {
    const latenessUs = { p50: this.#percentile(0.5), p99: this.#percentile(0.99), max: this.#percentile(1) };
    return { ticks: this.#ticks, missedDeadlines: this.#missedDeadlines, latenessUs };
  }

  #percentile(share: number): number {
    let seen = 0;
    const bucket = this.#counts.findIndex((count) => (seen += count) >= share * this.#ticks);
    return Math.round(Math.min(Math.expm1((bucket + 1) / bucketsPerFactorOfE), this.#maxUs));
  }
}
