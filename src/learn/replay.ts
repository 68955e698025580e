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

export function batchOf(rows: tf.Tensor, { observation, action }: Sizes): Batch {
  const columns = tf.split(rows, [observation, action, 1, 1, observation], 1);
  const [observations, actions, rewards, discounts, nextObservations] = columns;
  return { observations, actions, rewards, discounts, nextObservations };
}

/** A ring of the latest transitions, kept on the engine's device and sampled there. */
export class Replay {
  readonly table: Variable;
  readonly #width: number;
  readonly capacity: number;
  /** These are kept current only once a graph has asked for them. `#next` is just past the newest row. */
  #count: Variable | undefined;
  #next: Variable | undefined;
  readonly #added = new Float64Array(1);
  readonly #scratch = new Float32Array(1);

  constructor(
    readonly sizes: Sizes,
    capacity?: number,
    readonly name = "replay",
  ) {
    this.#width = rowWidth(sizes);
    this.capacity = capacity ?? Math.min(usualCapacity, Math.floor(usualMostFloats / this.#width));
    this.table = { name: `${name}.table`, shape: [this.capacity, this.#width] };
  }

  get count(): number {
    return Math.min(this.#added[0], this.capacity);
  }

  /** Rows so far, with those that have been overwritten. */
  get added(): number {
    return this.#added[0];
  }

  /** Returns the row's place in the table. */
  add(session: Session, row: Float32Array): number {
    const place = this.#added[0]++ % this.capacity;
    session.write(this.table.name, row, place * this.#width);
    if (this.#count && this.added <= this.capacity) this.#write(session, this.#count, this.count);
    if (this.#next) this.#write(session, this.#next, place + 1);
    return place;
  }

  #readCount(state: State): tf.Tensor {
    return state.read((this.#count ??= { name: `${this.name}.count`, shape: [] }));
  }

  #write(session: Session, { name }: Variable, value: number): void {
    this.#scratch[0] = value;
    session.write(name, this.#scratch);
  }

  /** Rows drawn at random. While this is empty they come from `standIn`. */
  sample(state: State, rows: number, standIn?: Replay): tf.Tensor {
    const count = this.#readCount(state);
    const drawn = state.sampleRows(state.read(this.table), count, rows);
    return standIn ? tf.where(tf.greater(count, 0), drawn, standIn.sample(state, rows)) : drawn;
  }

  /** A row's chance falls exponentially with its age: the newest has e^`recency` times that of the oldest. */
  sampleRecent(state: State, rows: number, recency: number): tf.Tensor {
    const count = this.#readCount(state);
    const next = state.read((this.#next ??= { name: `${this.name}.next.count`, shape: [] }));
    const ageShares = tf.div(tf.log(tf.add(tf.mul(state.uniform([rows, 1]), Math.expm1(-recency)), 1)), -recency);
    const places = tf.sub(next, tf.mul(ageShares, count));
    const wrapped = tf.where(tf.less(places, 0), tf.add(places, count), places);
    return state.gatherRows(state.read(this.table), tf.minimum(wrapped, tf.sub(count, 1)));
  }

  async *save(session: Session): SavedArrays {
    yield [`${this.name}.added`, this.#added];
    const floats = this.count * this.#width;
    for (let offset = 0; offset < floats; offset += pieceFloats) {
      yield [
        `${this.name}.from.${offset}`,
        await session.read(this.table.name, offset, Math.min(pieceFloats, floats - offset)),
      ];
    }
  }

  restore(session: Session, load: LoadArray): void {
    restoreArrays({ [`${this.name}.added`]: this.#added }, load);
    for (let offset = 0; offset < this.count * this.#width;) {
      const piece = new Float32Array(load(`${this.name}.from.${offset}`));
      session.write(this.table.name, piece, offset);
      offset += piece.length;
    }
  }
}
