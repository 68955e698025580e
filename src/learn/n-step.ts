import { Outcome } from "../core/environment.js";
import type { Step } from "../core/environment.js";
import type { LiveArrays } from "../core/saved.js";
import type { Sizes } from "./agent.js";
import { rowWidth } from "./replay.js";

function copyRow(from: Float32Array, row: number, size: number, to: Float32Array, offset: number): void {
  for (let index = 0; index < size; index++) to[offset + index] = from[row * size + index];
}

/** Joins each copy's steps into replay rows that span up to `steps` steps, and never an episode's end. */
export class NStepWindows {
  readonly arrays: LiveArrays;
  /** For each copy, a ring of the rows that are still gathering rewards. */
  readonly #rows: Float32Array[][];
  /** For each copy, how many rows have been begun and how many finished. */
  readonly #begun: Float64Array;
  readonly #finished: Float64Array;

  constructor(
    readonly sizes: Sizes,
    readonly options: {
      readonly copies: number;
      readonly steps: number;
      readonly discount: number;
      readonly dropTerminalPenalty?: boolean;
    },
    readonly emit: (row: Float32Array) => void,
  ) {
    const { copies, steps } = options;
    const width = rowWidth(sizes);
    const all = new Float32Array(copies * steps * width);
    this.#rows = Array.from({ length: copies }, (_, copy) =>
      Array.from({ length: steps }, (_, slot) => all.subarray((copy * steps + slot) * width).subarray(0, width)),
    );
    this.#begun = new Float64Array(copies);
    this.#finished = new Float64Array(copies);
    this.arrays = { "windows.rows": all, "windows.begun": this.#begun, "windows.finished": this.#finished };
  }

  /** `step` is what came of taking `actions` at `observations`. */
  add(observations: Float32Array, actions: Float32Array, step: Step): void {
    const { observation, action } = this.sizes;
    const { steps, discount, dropTerminalPenalty } = this.options;
    const [rewardAt, discountAt, nextAt] = [observation + action, observation + action + 1, observation + action + 2];
    for (let copy = 0; copy < this.#rows.length; copy++) {
      const rows = this.#rows[copy];
      if (step.outcomes[copy] === Outcome.lost) {
        // The steps before it were real, and end where the copy was last seen.
        while (this.#finished[copy] < this.#begun[copy]) {
          const row = rows[this.#finished[copy]++ % steps];
          copyRow(observations, copy, observation, row, nextAt);
          this.emit(row);
        }
        continue;
      }
      const newest = rows[this.#begun[copy]++ % steps];
      copyRow(observations, copy, observation, newest, 0);
      copyRow(actions, copy, action, newest, observation);
      newest[rewardAt] = 0;
      newest[discountAt] = 1;

      // Only a terminal state has no future. Were a fault terminal, a task with negative rewards would pay for causing one.
      const outcome = step.outcomes[copy];
      const isDropped = dropTerminalPenalty && outcome === Outcome.terminated && step.rewards[copy] < 0;
      const reward = isDropped ? 0 : step.rewards[copy];
      const begun = this.#begun[copy];
      for (let open = this.#finished[copy]; open < begun; open++) {
        const row = rows[open % steps];
        row[rewardAt] += row[discountAt] * reward;
        row[discountAt] *= outcome === Outcome.terminated ? 0 : discount;
        if (outcome === Outcome.running && begun - open < steps) continue;
        copyRow(step.observations, copy, observation, row, nextAt);
        this.emit(row);
        this.#finished[copy]++;
      }
    }
  }
}
