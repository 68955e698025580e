import type { Signal } from "../../core/driver.js";
import type { TickView } from "../../robot/loop/observer.js";
import { commanders, createTick, type RecordingSetup, type Tick } from "../../store/recording/episode.js";

/** A "first" row is a tick that begins an episode. Those from "success" on end one, with its final observation. */
const rowKinds = ["tick", "first", "success", "failure", "unmarked", "cut", "discard"] as const;
export type RowKind = (typeof rowKinds)[number];

/** How long the disk may stall before a tick is dropped, where that fits in `mostBytes`. */
const keptSeconds = 30;
const mostBytes = 128 * 2 ** 20;
const leastRows = 16;

const [kindAt, secondsAt, unixMsAt, commanderAt, valuesAt] = [0, 1, 2, 3, 4];
const jointArrays = [
  "position",
  "velocity",
  "effort",
  "load",
  "temperature",
  "requested",
  "applied",
  "engaged",
] as const;
const [written, taken] = [0, 1];

/** Ticks on their way from the loop's thread to the writer's. One thread pushes, one takes, and neither ever waits. */
export class TickRing {
  readonly capacity: number;
  readonly shared: SharedArrayBuffer;
  /** The row that was taken last. Its `seconds` are on the loop's clock. */
  readonly tick: Tick;
  /** For a "first" row, the wall time of that tick. */
  unixMs = 0;
  readonly #signalSizes: readonly number[];
  readonly #width: number;
  readonly #cursors: Int32Array;
  readonly #rows: Float64Array;
  readonly #parts: readonly (Float64Array | Uint16Array)[];

  constructor(setup: RecordingSetup, shared?: SharedArrayBuffer) {
    const tick = (this.tick = createTick(setup));
    this.#signalSizes = Object.values(setup.signals);
    this.#parts = [...jointArrays.map((name) => tick[name]), ...Object.values(tick.signals)];
    this.#width = this.#parts.reduce((sum, part) => sum + part.length, valuesAt);
    const rowBytes = 8 * this.#width;
    this.capacity = Math.max(leastRows, Math.floor(Math.min(keptSeconds * setup.robot.rate, mostBytes / rowBytes)));
    this.shared = shared ?? new SharedArrayBuffer(8 + this.capacity * rowBytes);
    this.#cursors = new Int32Array(this.shared, 0, 2);
    this.#rows = new Float64Array(this.shared, 8);
    // Touched now, so that the system has no page to find during a tick.
    if (!shared) this.#rows.fill(NaN);
  }

  /** How many more rows fit. */
  get room(): number {
    const waiting = Atomics.load(this.#cursors, written) - Atomics.load(this.#cursors, taken);
    return this.capacity - 1 - (waiting < 0 ? waiting + this.capacity : waiting);
  }

  /** There must be `room`. `signals` are in the order of the setup's. */
  push(kind: RowKind, view: TickView, signals: readonly Pick<Signal, "values">[], unixMs = 0): void {
    const { state, requested, gate } = view;
    const rows = this.#rows;
    const row = this.#cursors[written];
    const joints = requested.length;
    let at = row * this.#width;
    rows[at + kindAt] = rowKinds.indexOf(kind);
    rows[at + secondsAt] = view.seconds;
    rows[at + unixMsAt] = unixMs;
    rows[at + commanderAt] = commanders.indexOf(view.commander);
    rows.set(state.position, (at += valuesAt));
    rows.set(state.velocity, (at += joints));
    rows.set(state.effort, (at += joints));
    rows.set(state.load, (at += joints));
    rows.set(state.temperature, (at += joints));
    rows.set(requested, (at += joints));
    rows.set(gate.command.values, (at += joints));
    rows.set(gate.engaged, (at += joints));
    at += joints;
    for (let signal = 0; signal < signals.length; signal++) {
      const { values } = signals[signal];
      // A laser scan, for one, may change its length.
      for (let part = 0; part < this.#signalSizes[signal]; part++)
        rows[at++] = part < values.length ? values[part] : NaN;
    }
    Atomics.store(this.#cursors, written, (row + 1) % this.capacity);
  }

  /** Fills `tick` from the oldest row. Null if there is none. */
  take(): RowKind | null {
    const row = this.#cursors[taken];
    if (row === Atomics.load(this.#cursors, written)) return null;
    const rows = this.#rows;
    let at = row * this.#width;
    const kind = rowKinds[rows[at + kindAt]];
    this.tick.seconds = rows[at + secondsAt];
    this.tick.commander = commanders[rows[at + commanderAt]];
    this.unixMs = rows[at + unixMsAt];
    at += valuesAt;
    for (const part of this.#parts) for (let index = 0; index < part.length; index++) part[index] = rows[at++];
    Atomics.store(this.#cursors, taken, (row + 1) % this.capacity);
    return kind;
  }
}
