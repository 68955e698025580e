import { Random } from "../../core/random.js";

const quantiles = { q01: 0.01, q10: 0.1, q50: 0.5, q90: 0.9, q99: 0.99 };

/** LeRobot's statistics of a feature, each with one entry per value. `count` has one entry. */
export type Summary = Record<"min" | "max" | "mean" | "std" | "count" | keyof typeof quantiles, number[]>;

/** Statistics of each column of many rows, in fixed memory. Quantiles come from a fair sample, the rest is exact. */
export class Statistics {
  readonly #width: number;
  readonly #sampleRows: number;
  readonly #random = new Random(0);
  readonly #min: Float64Array;
  readonly #max: Float64Array;
  readonly #mean: Float64Array;
  readonly #squares: Float64Array;
  /** Column after column. */
  readonly #sample: Float32Array;
  #count = 0;

  constructor(width: number, sampleRows: number) {
    this.#width = width;
    this.#sampleRows = sampleRows;
    this.#min = new Float64Array(width).fill(Infinity);
    this.#max = new Float64Array(width).fill(-Infinity);
    this.#mean = new Float64Array(width);
    this.#squares = new Float64Array(width);
    this.#sample = new Float32Array(width * sampleRows);
  }

  add(row: Float64Array): void {
    const count = ++this.#count;
    const slot = count <= this.#sampleRows ? count - 1 : this.#random.below(count);
    for (let column = 0; column < this.#width; column++) {
      const value = row[column];
      if (value < this.#min[column]) this.#min[column] = value;
      if (value > this.#max[column]) this.#max[column] = value;
      const change = value - this.#mean[column];
      this.#mean[column] += change / count;
      this.#squares[column] += change * (value - this.#mean[column]);
      if (slot < this.#sampleRows) this.#sample[column * this.#sampleRows + slot] = value;
    }
  }

  /** Of the columns from `start` up to `end`. */
  summary(start = 0, end = this.#width): Summary {
    const part = (values: Float64Array): number[] => Array.from(values.subarray(start, end));
    const kept = Math.min(this.#count, this.#sampleRows);
    const sorted = Array.from({ length: end - start }, (_, at) => {
      const first = (start + at) * this.#sampleRows;
      return this.#sample.slice(first, first + kept).sort();
    });
    const quantile = (share: number): number[] => {
      const place = share * (kept - 1);
      const [below, above] = [Math.floor(place), Math.ceil(place)];
      return sorted.map((values) => values[below] + (place - below) * (values[above] - values[below]));
    };
    return {
      min: part(this.#min),
      max: part(this.#max),
      mean: part(this.#mean),
      std: part(this.#squares).map((squares) => Math.sqrt(squares / this.#count)),
      count: [this.#count],
      q01: quantile(quantiles.q01),
      q10: quantile(quantiles.q10),
      q50: quantile(quantiles.q50),
      q90: quantile(quantiles.q90),
      q99: quantile(quantiles.q99),
    };
  }
}
