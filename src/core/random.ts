/** Scrambles 32 bits, one to one, so that each input bit affects every output bit. */
export function scramble(bits: number): number {
  let x = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  x = Math.imul(x ^ (x >>> 15), 0x846ca68b);
  return (x ^ (x >>> 16)) >>> 0;
}

/** An unsigned 32-bit seed for one purpose, such as `deriveSeed(runSeed, "episode", 12)`, unrelated to the others. */
export function deriveSeed(seed: number, ...purpose: (string | number)[]): number {
  let bits = scramble(seed);
  for (const part of purpose) {
    const words = typeof part === "number" ? [part] : Array.from(part, (letter) => letter.charCodeAt(0));
    for (const word of words) bits = scramble(scramble(bits + 0x9e3779b9) ^ word);
  }
  return bits;
}

/** A seeded stream of random numbers. To save it, keep its `seed` and `draws`. */
export class Random {
  readonly #key: number;

  constructor(
    readonly seed: number,
    public draws = 0,
  ) {
    this.#key = deriveSeed(seed, "stream");
  }

  /** Strictly between `low` and `high`. */
  uniform(low = 0, high = 1): number {
    const bits = scramble(scramble(this.draws++ + this.#key) ^ this.seed);
    return low + ((bits + 0.5) / 2 ** 32) * (high - low);
  }

  /** A whole number from 0 to `count` - 1. */
  below(count: number): number {
    return Math.floor(this.uniform(0, count));
  }

  normal(mean = 0, deviation = 1): number {
    return mean + deviation * Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(this.uniform(0, 2 * Math.PI));
  }
}
