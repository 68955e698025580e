/** Gives back vectors some ticks after they were added. */
export class DelayLine {
  readonly arrays: readonly Float64Array[];
  /** Newest first. */
  readonly #recent: Float64Array;
  readonly #ticks = new Float64Array(1);
  readonly #size: number;

  constructor(size: number, mostTicks: number) {
    this.#size = size;
    this.#recent = new Float64Array(size * (Math.floor(mostTicks) + 2));
    this.arrays = [this.#recent, this.#ticks];
  }

  delayBy(ticks: number): void {
    this.#ticks[0] = ticks;
  }

  /** As if `values` had always been added. */
  fill(values: ArrayLike<number>): void {
    for (let start = 0; start < this.#recent.length; start += this.#size) this.#recent.set(values, start);
  }

  add(values: ArrayLike<number>): void {
    this.#recent.copyWithin(this.#size, 0).set(values);
  }

  /** A delay that ends between two ticks blends their values. */
  blended(at: number): number {
    const whole = Math.floor(this.#ticks[0]);
    const newer = this.#recent[whole * this.#size + at];
    return newer + (this.#ticks[0] - whole) * (this.#recent[(whole + 1) * this.#size + at] - newer);
  }

  /** For values that must not be blended, such as a heading that wraps or a switch. */
  nearest(at: number): number {
    return this.#recent[Math.round(this.#ticks[0]) * this.#size + at];
  }
}
