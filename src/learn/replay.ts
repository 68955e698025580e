import * as tf from "@tensorflow/tfjs-core";
import { restoreArrays } from "../core/saved.js";
import type { LoadArray, SavedArrays } from "../core/saved.js";
import type { Session } from "../graph/engine.js";
import type { State, Variable } from "../graph/state.js";
import type { Batch, Sizes } from "./agent.js";

const usualCapacity = 1_000_000;
/** Leaves room for the networks within the 4 GiB that the cpu engine can address. */
const usualMostFloats = 0.75 * 2 ** 30;
/** Saving and restoring go piece by piece, so neither needs a second copy of the whole. */
const pieceFloats = 2 ** 22;

/** A transition's row: observation, action, reward, discount, next observation. Values are raw, never normalised. */
export function rowWidth({ observation, action }: Sizes): number {
  return 2 * observation + action + 2;
}

/** A ring of the latest transitions, kept on the engine's device and sampled there. */
export class Replay {
  readonly table: Variable;
  readonly #width: number;
  readonly #capacity: number;
  readonly #countVariable: Variable = { name: "replay.count", shape: [] };
  readonly #added = new Float64Array(1);
  readonly #scratch = new Float32Array(1);

  constructor(
    readonly sizes: Sizes,
    capacity?: number,
  ) {
    this.#width = rowWidth(sizes);
    this.#capacity = capacity ?? Math.min(usualCapacity, Math.floor(usualMostFloats / this.#width));
    this.table = { name: "replay.table", shape: [this.#capacity, this.#width] };
  }

  get count(): number {
    return Math.min(this.#added[0], this.#capacity);
  }

  add(session: Session, row: Float32Array): void {
    session.write(this.table.name, row, (this.#added[0]++ % this.#capacity) * this.#width);
    if (this.#added[0] > this.#capacity) return;
    this.#scratch[0] = this.count;
    session.write(this.#countVariable.name, this.#scratch);
  }

  sample(state: State, rows: number): Batch {
    const { observation, action } = this.sizes;
    const drawn = state.sampleRows(state.read(this.table), state.read(this.#countVariable), rows);
    const columns = tf.split(drawn, [observation, action, 1, 1, observation], 1);
    const [observations, actions, rewards, discounts, nextObservations] = columns;
    return { observations, actions, rewards, discounts, nextObservations };
  }

  async *save(session: Session): SavedArrays {
    yield ["replay.added", this.#added];
    const floats = this.count * this.#width;
    for (let offset = 0; offset < floats; offset += pieceFloats) {
      yield [
        `replay.from.${offset}`,
        await session.read(this.table.name, offset, Math.min(pieceFloats, floats - offset)),
      ];
    }
  }

  restore(session: Session, load: LoadArray): void {
    restoreArrays({ "replay.added": this.#added }, load);
    for (let offset = 0; offset < this.count * this.#width;) {
      const piece = new Float32Array(load(`replay.from.${offset}`));
      session.write(this.table.name, piece, offset);
      offset += piece.length;
    }
  }
}
