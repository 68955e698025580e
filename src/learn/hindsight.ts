// Hindsight replay (Andrychowicz et al., 2017): each step is also stored as if its goal had been one reached later.
import { Outcome } from "../core/environment.js";
import type { Goals, Step } from "../core/environment.js";
import type { Random } from "../core/random.js";
import type { LoadArray } from "../core/saved.js";
import type { Sizes } from "./agent.js";
import { rowWidth } from "./replay.js";

/** An episode that goes on longer is relabelled in pieces. */
const mostSteps = 1000;

export class Hindsight {
  /** For each copy, its episode so far as one-step replay rows. */
  readonly #episodes: number[][];
  readonly #ended: Uint8Array;

  constructor(
    readonly sizes: Sizes,
    readonly goals: Goals,
    readonly options: { readonly copies: number; readonly goalsPerStep: number; readonly discount: number },
  ) {
    this.#episodes = Array.from({ length: options.copies }, () => []);
    this.#ended = new Uint8Array(options.copies);
  }

  get isDue(): boolean {
    return this.#ended.includes(1);
  }

  add(observations: Float32Array, actions: Float32Array, step: Step): void {
    const { observation, action } = this.sizes;
    for (const [copy, episode] of this.#episodes.entries()) {
      if (step.outcomes[copy] === Outcome.lost) {
        this.#ended[copy] = Number(episode.length > 0);
        continue;
      }
      const own = (all: Float32Array, size: number): Float32Array => all.subarray(copy * size, (copy + 1) * size);
      episode.push(...own(observations, observation), ...own(actions, action), 0, 0);
      episode.push(...own(step.observations, observation));
      const isLong = episode.length >= mostSteps * rowWidth(this.sizes);
      this.#ended[copy] = Number(isLong || step.outcomes[copy] !== Outcome.running);
    }
  }

  /** Emits the rows of each episode that has ended. If the simulator fails, nothing has changed. */
  async relabel(random: Random, emit: (row: Float32Array) => void): Promise<void> {
    const { observation, action } = this.sizes;
    const { size, achievedAt, desiredAt } = this.goals;
    const [rewardAt, discountAt, nextAt] = [0, 1, 2].map((column) => observation + action + column);
    const rows = this.#episodes.flatMap((episode, copy) =>
      this.#ended[copy] ? this.#withLaterGoals(episode, random) : [],
    );
    const gathered = (at: number): Float32Array =>
      Float32Array.from(rows.flatMap((row) => [...row.subarray(at, at + size)]));
    const { rewards, outcomes } = await this.goals.judge(gathered(nextAt + achievedAt), gathered(desiredAt));
    for (const [index, row] of rows.entries()) {
      row[rewardAt] = rewards[index];
      row[discountAt] = outcomes[index] === Outcome.terminated ? 0 : this.options.discount;
      emit(row);
    }
    for (const [copy, episode] of this.#episodes.entries()) if (this.#ended[copy]) episode.length = 0;
    this.#ended.fill(0);
  }

  *save(): Iterable<readonly [string, ArrayBufferView]> {
    yield ["hindsight.ended", this.#ended];
    for (const [copy, episode] of this.#episodes.entries()) yield [`hindsight.${copy}`, Float32Array.from(episode)];
  }

  restore(load: LoadArray): void {
    this.#ended.set(new Uint8Array(load("hindsight.ended")));
    for (const copy of this.#episodes.keys()) this.#episodes[copy] = [...new Float32Array(load(`hindsight.${copy}`))];
  }

  #withLaterGoals(episode: readonly number[], random: Random): Float32Array[] {
    const { size, achievedAt, desiredAt } = this.goals;
    const width = rowWidth(this.sizes);
    const [steps, nextAt] = [episode.length / width, width - this.sizes.observation];
    return Array.from({ length: steps * this.options.goalsPerStep }, (_, index) => {
      const step = index % steps;
      const row = Float32Array.from(episode.slice(step * width, (step + 1) * width));
      const goalAt = (step + random.below(steps - step)) * width + nextAt + achievedAt;
      for (const at of [desiredAt, nextAt + desiredAt]) row.set(episode.slice(goalAt, goalAt + size), at);
      return row;
    });
  }
}
