// What the engine's threads share besides the arrays: a barrier, and which graph to run next.

/** Slots of the shared array. The two that threads contend for are on cache lines of their own. */
const [arrivals, generation, sleepers, failed, graphSlot, keySlot] = [0, 16, 32, 33, 34, 35];

/** Covers a simulator's step on a thread's core. Sleeping through so short a wait costs more than it frees. */
const spinMs = 1;

export class Team {
  readonly #slots: Int32Array;

  constructor(
    readonly threads: number,
    readonly shared = new SharedArrayBuffer(64 * Int32Array.BYTES_PER_ELEMENT),
  ) {
    this.#slots = new Int32Array(shared);
  }

  /** Returns once every thread has called it. */
  readonly barrier = (): void => {
    const slots = this.#slots;
    const current = Atomics.load(slots, generation);
    if (Atomics.add(slots, arrivals, 1) === this.threads - 1) {
      Atomics.store(slots, arrivals, 0);
      Atomics.add(slots, generation, 1);
      if (Atomics.load(slots, sleepers) > 0) Atomics.notify(slots, generation);
      return;
    }
    if (this.#spin(current)) return;
    for (const endMs = performance.now() + spinMs; performance.now() < endMs;) if (this.#spin(current)) return;
    Atomics.add(slots, sleepers, 1);
    while (Atomics.load(slots, generation) === current) {
      if (Atomics.load(slots, failed)) throw new Error("A thread of the cpu engine has failed");
      Atomics.wait(slots, generation, current, 1000);
    }
    Atomics.sub(slots, sleepers, 1);
  };

  /** Watches for some microseconds. True if the others have arrived. */
  #spin(current: number): boolean {
    for (let turn = 0; turn < 10_000; turn++) if (Atomics.load(this.#slots, generation) !== current) return true;
    return false;
  }

  /** On the first thread: sets the others going on a graph. */
  start(graph: number, noiseKey: number): void {
    this.#slots[graphSlot] = graph;
    this.#slots[keySlot] = noiseKey;
    this.barrier();
  }

  /** On the other threads: runs each graph that is started, for ever. */
  follow(runners: readonly ((noiseKey: number) => void)[]): never {
    try {
      for (;;) {
        this.barrier();
        runners[this.#slots[graphSlot]](this.#slots[keySlot]);
      }
    } finally {
      Atomics.store(this.#slots, failed, 1);
    }
  }
}
