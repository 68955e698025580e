type Cells = Record<string, unknown>;

/**
 * Knows every part of a gate that changes, so that none can be left out of a checkpoint.
 * A part's state is its public numbers and booleans, or its elements. What never changes is kept private.
 */
export class Memory {
  readonly #parts: Cells[] = [];

  keep<Part extends object>(part: Part): Part {
    this.#parts.push(part as Cells);
    return part;
  }

  /** As text, since JSON has no NaN, infinity or negative zero. */
  save(): string {
    const values = Float64Array.from(this.#cells(), ([part, key]) => Number(part[key]));
    return Buffer.from(values.buffer).toString("base64");
  }

  /** False, with nothing changed, if `saved` came from other parts. */
  restore(saved: string): boolean {
    const cells = this.#cells();
    const bytes = Buffer.from(saved, "base64");
    if (bytes.length !== cells.length * Float64Array.BYTES_PER_ELEMENT) return false;
    const values = new Float64Array(Uint8Array.from(bytes).buffer);
    cells.forEach(([part, key], cell) => {
      part[key] = typeof part[key] === "boolean" ? values[cell] === 1 : values[cell];
    });
    return true;
  }

  #cells(): [Cells, string][] {
    return this.#parts.flatMap((part) =>
      Object.keys(part)
        .filter((key) => typeof part[key] !== "object")
        .map((key): [Cells, string] => [part, key]),
    );
  }
}
