import type { Table } from "./content.js";

/** Neighbouring rows, of which each column keeps its lowest and highest value and where they were. */
class Bucket {
  rows = 0;
  firstX = NaN;
  lastX = NaN;
  /** For each column: the lowest value, its x, the highest value, its x. */
  readonly extremes: number[] = [];

  constructor(columns: number) {
    for (let count = 0; count < 4 * columns; count++) this.extremes.push(NaN);
  }

  take(column: number, x: number, value: number): void {
    if (!Number.isFinite(value)) return;
    const { extremes } = this;
    const at = 4 * column;
    if (!(value >= extremes[at])) [extremes[at], extremes[at + 1]] = [value, x];
    if (!(value <= extremes[at + 2])) [extremes[at + 2], extremes[at + 3]] = [value, x];
  }

  absorb(later: Bucket): this {
    const { extremes } = later;
    for (let at = 0; at < extremes.length; at += 2) this.take(at >> 2, extremes[at + 1], extremes[at]);
    this.rows += later.rows;
    this.lastX = later.lastX;
    return this;
  }

  /** One value for one row, and otherwise the two extremes in the order that they came. */
  values(column: number): number[] {
    const [low, lowX, high, highX] = this.extremes.slice(4 * column);
    if (this.rows === 1) return [low];
    return highX < lowX ? [high, low] : [low, high];
  }
}

/** Takes any number of rows and keeps at most `mostRows`, in which every peak and dip survives at its full height. */
export class Thinner {
  readonly #columns: number;
  readonly #mostBuckets: number;
  #buckets: Bucket[] = [];
  #rowsPerBucket = 1;

  constructor(columns: number, mostRows: number) {
    this.#columns = columns;
    this.#mostBuckets = 2 * Math.floor(mostRows / 4);
  }

  /** NaN is a gap. */
  add(x: number, values: ArrayLike<number>): void {
    let bucket = this.#buckets.at(-1);
    if (!bucket || bucket.rows >= this.#rowsPerBucket) {
      if (this.#buckets.length === this.#mostBuckets) this.#halve();
      this.#buckets.push((bucket = new Bucket(this.#columns)));
      bucket.firstX = x;
    }
    bucket.rows++;
    bucket.lastX = x;
    for (let column = 0; column < this.#columns; column++) bucket.take(column, x, values[column]);
  }

  /** Values keep five digits, which is more than a screen shows and makes the page far smaller. */
  table(): Table {
    const x = this.#buckets.flatMap(({ rows, firstX, lastX }) => (rows === 1 ? firstX : [firstX, lastX]));
    const columns = Array.from({ length: this.#columns }, (_, column) =>
      this.#buckets
        .flatMap((bucket) => bucket.values(column))
        .map((value) => (Number.isNaN(value) ? null : Number(value.toPrecision(5)))),
    );
    return [x.map((value) => Number(value.toFixed(4))), ...columns];
  }

  #halve(): void {
    this.#buckets = this.#buckets.flatMap((bucket, index, all) => (index % 2 ? [] : bucket.absorb(all[index + 1])));
    this.#rowsPerBucket *= 2;
  }
}
