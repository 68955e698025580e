import type { Clock } from "../../core/clock.js";
import type { Signal } from "../../core/driver.js";
import type { Reporter } from "../../core/reporter.js";
import type { TickObserver, TickView } from "../../robot/loop/observer.js";
import type { TickRing } from "./tick-ring.js";

export type Mark = "success" | "failure" | "unmarked";

export interface MarkerParts {
  readonly ring: TickRing;
  readonly signals: readonly Pick<Signal, "values">[];
  readonly clock: Clock;
  /** Whether an episode starts by itself each time that the controller is put in charge. */
  readonly startsOnArming: boolean;
  readonly report: Reporter | undefined;
}

/** Kept free, so that an episode can always be ended and then discarded. */
const reservedRows = 2;

/** The loop's side of a recording: it decides which ticks belong to an episode, and copies those into the ring. */
export class EpisodeMarker implements TickObserver {
  /** Ticks for which the ring had no room. */
  droppedTicks = 0;
  readonly #parts: MarkerParts;
  /** "stalled" is an episode that was cut for lack of room, and goes on as a new one when there is some. */
  #state: "idle" | "open" | "stalled" = "idle";
  #starts = false;
  #ending: Mark | "discard" | null = null;
  #wasControlled = false;

  constructor(parts: MarkerParts) {
    this.#parts = parts;
  }

  get isRecording(): boolean {
    return this.#starts || (this.#state !== "idle" && !this.#ending);
  }

  /** From the next tick on which the controller is in charge. */
  start(): void {
    if (this.isRecording) this.#parts.report?.("An episode is already being recorded.");
    else this.#starts = true;
  }

  /** The tick under way, or else the next, gives the final observation. */
  finish(mark: Mark): void {
    if (!this.isRecording) this.#parts.report?.("No episode is being recorded.");
    else if (this.#starts) this.#starts = false;
    else this.#ending = mark;
  }

  /** The episode under way, or else the one that was just finished. */
  discard(): void {
    if (this.#starts) this.#starts = false;
    else this.#ending = "discard";
  }

  ticked(tick: TickView): void {
    const { controlled, gate } = tick;
    if (this.#parts.startsOnArming && controlled && !this.#wasControlled) this.#starts = true;
    this.#wasControlled = controlled;
    if (!controlled && this.#state !== "idle") {
      this.#ending ??= gate.fault && gate.fault.rule !== "operator" ? "failure" : "unmarked";
    }
    if (this.#ending) this.#end(this.#ending, tick);
    else if (controlled && (this.#starts || this.#state !== "idle")) this.#add(tick);
  }

  #end(ending: Mark | "discard", tick: TickView): void {
    const { ring, signals } = this.#parts;
    if (this.#state === "open" || (ending === "discard" && ring.room > 0)) ring.push(ending, tick, signals);
    this.#state = "idle";
    this.#ending = null;
  }

  #add(tick: TickView): void {
    const { ring, signals, clock, report } = this.#parts;
    this.#starts = false;
    if (this.#state === "open" && ring.room > reservedRows) return ring.push("tick", tick, signals);
    if (this.#state !== "open" && ring.room > ring.capacity / 2) {
      this.#state = "open";
      return ring.push("first", tick, signals, Date.now() - 1000 * (clock.now() - tick.seconds));
    }
    // An episode with a hole in it would teach a jump that never happened.
    if (this.#state === "open") ring.push("cut", tick, signals);
    if (this.#state !== "stalled")
      report?.("The disk is not keeping up. Recording goes on in a new episode once it does.");
    this.#state = "stalled";
    this.droppedTicks++;
  }
}
