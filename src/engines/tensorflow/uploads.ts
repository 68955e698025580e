interface Stretch {
  readonly begin: number;
  end: number;
  readonly pieces: Float32Array[];
}

/** Past this many, waiting saves no time and only takes memory. */
const mostWaitingFloats = 2 ** 20;

/** Writes that wait for the next call into TensorFlow. Each variable has at most one unbroken stretch of them. */
export class Uploads {
  readonly #stretches = new Map<string, Stretch>();
  #floats = 0;

  get variables(): string[] {
    return [...this.#stretches.keys()];
  }

  /** Whether a write can wait with the others. If not, they must be sent first. */
  accepts(variable: string, offset: number, length: number): boolean {
    const stretch = this.#stretches.get(variable);
    if (this.#floats > mostWaitingFloats) return false;
    return !stretch || offset === stretch.end || (offset === stretch.begin && offset + length >= stretch.end);
  }

  add(variable: string, values: Float32Array, offset: number): void {
    let stretch = this.#stretches.get(variable);
    if (offset !== stretch?.end) {
      if (stretch) this.#floats -= stretch.end - stretch.begin;
      this.#stretches.set(variable, (stretch = { begin: offset, end: offset, pieces: [] }));
    }
    stretch.pieces.push(values.slice());
    stretch.end += values.length;
    this.#floats += values.length;
  }

  /** Empties the queue into a begin and an end for each of `variables`, and the bits of all the values. */
  take(variables: readonly string[]): ArrayLike<number>[] {
    const stretches = variables.map((variable) => this.#stretches.get(variable) ?? { begin: 0, end: 0, pieces: [] });
    const values = new Float32Array(this.#floats);
    let filled = 0;
    for (const piece of stretches.flatMap(({ pieces }) => pieces)) {
      values.set(piece, filled);
      filled += piece.length;
    }
    this.#stretches.clear();
    this.#floats = 0;
    return [stretches.map(({ begin }) => begin), stretches.map(({ end }) => end), new Int32Array(values.buffer)];
  }
}
