import { Random } from "../../../core/random.js";

/** The random numbers drawn during an episode, as a stream that can be saved. */
export class Chance {
  readonly #seedAndDraws = new Float64Array(2);
  readonly arrays = [this.#seedAndDraws];
  #random = new Random(0);

  restart(seed: number): void {
    this.#seedAndDraws.set([seed, 0]);
  }

  /** True with this probability. */
  happens(probability: number): boolean {
    return probability > 0 && this.#draw("uniform") < probability;
  }

  /** Between plus and minus `most`. */
  within(most: number): number {
    return most * (2 * this.#draw("uniform") - 1);
  }

  noise(deviation: number): number {
    return deviation && deviation * this.#draw("normal");
  }

  #draw(kind: "uniform" | "normal"): number {
    const saved = this.#seedAndDraws;
    if (this.#random.seed !== saved[0]) this.#random = new Random(saved[0]);
    this.#random.draws = saved[1];
    const value = this.#random[kind]();
    saved[1] = this.#random.draws;
    return value;
  }
}
