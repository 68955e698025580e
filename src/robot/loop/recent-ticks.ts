import type { Limits } from "../../core/limits.js";
import { Engaged, type Fault } from "../../safety/verdict.js";
import type { TickObserver, TickView } from "./observer.js";

const keptSeconds = 10;
const formatVersion = 1;
const measured = ["position", "velocity", "effort", "load", "temperature", "stampSeconds"] as const;
const columns = [...measured, "requested", "applied", "engaged"] as const;
/** Few enough that formatting them fits between two ticks. */
const ticksPerChunk = 10;

/** The last ten seconds of state and commands, kept in a ring for the record of a fault. */
export class RecentTicks implements TickObserver {
  readonly #limits: Limits;
  readonly #capacity: number;
  readonly #rowSize: number;
  readonly #ring: Float64Array;
  #count = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
    this.#capacity = Math.ceil(keptSeconds * limits.rate);
    this.#rowSize = 1 + columns.length * limits.joints.length;
    this.#ring = new Float64Array(this.#capacity * this.#rowSize);
  }

  ticked({ seconds, state, requested, gate }: TickView): void {
    const ring = this.#ring;
    const joints = state.position.length;
    const applied = gate.status === "disarmed" ? null : gate.command.values;
    const start = (this.#count++ % this.#capacity) * this.#rowSize;
    ring[start] = seconds;
    for (let joint = 0, at = start + 1; joint < joints; joint++) {
      ring[at++] = state.position[joint];
      ring[at++] = state.velocity[joint];
      ring[at++] = state.effort[joint];
      ring[at++] = state.load[joint];
      ring[at++] = state.temperature[joint];
      ring[at++] = state.stampSeconds[joint];
      ring[at++] = requested[joint];
      if (applied) ring[at++] = applied[joint];
      else ring[at++] = NaN;
      ring[at++] = gate.engaged[joint];
    }
  }

  /** A copy of the ring as it is now, as JSON Lines: a header, then one line per tick. */
  record(fault: Fault): Iterable<string> {
    const header = { format: "reins-fault", version: formatVersion, fault, robot: this.#limits };
    const ring = this.#ring.slice();
    const end = this.#count;
    const line = (tick: number): string => {
      const start = (tick % this.#capacity) * this.#rowSize;
      return formatTick(ring.subarray(start, start + this.#rowSize), this.#limits);
    };
    return chunks(header, Math.max(0, end - this.#capacity), end, line);
  }
}

function* chunks(header: object, first: number, end: number, line: (tick: number) => string): Iterable<string> {
  yield `${JSON.stringify(header)}\n`;
  for (let tick = first; tick < end; tick += ticksPerChunk) {
    yield Array.from({ length: Math.min(ticksPerChunk, end - tick) }, (_, offset) => line(tick + offset)).join("");
  }
}

function formatTick(row: Float64Array, { joints }: Limits): string {
  const limitNames = (bits: number): string[] =>
    Object.entries(Engaged).flatMap(([name, bit]) => (bits & bit ? name : []));
  const entries = columns.map((column, offset) => {
    const values = joints.map((_, joint) => row[1 + joint * columns.length + offset]);
    return [column, column === "engaged" ? values.map(limitNames) : values];
  });
  return `${JSON.stringify({ seconds: row[0], ...Object.fromEntries(entries) })}\n`;
}
