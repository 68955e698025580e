import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/errors.js";
import { checksum, eventType, sessionStart } from "../tensorboard.js";

export interface Scalar {
  readonly steps: number[];
  readonly values: number[];
}

interface Event {
  readonly step: unknown;
  readonly summary?: { readonly value: readonly { readonly tag: string; readonly simpleValue: number }[] };
  readonly sessionLog?: { readonly status: number };
}

const [headerBytes, footerBytes] = [12, 4];

function readFrom(path: string, start: number): Buffer {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - start));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start));
  } finally {
    closeSync(file);
  }
}

/** The scalars in a run's TensorBoard folder, which may still be growing. */
export class ScalarLog {
  readonly scalars = new Map<string, Scalar>();
  readonly #folder: string;
  readonly #bytesRead = new Map<string, number>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Reads what has been added since the last call, and says whether anything has. */
  refresh(): boolean {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const files = names.filter((name) => name.startsWith("events.out.tfevents.")).sort();
    return files.map((name) => this.#readMore(join(this.#folder, name))).includes(true);
  }

  #readMore(path: string): boolean {
    const start = this.#bytesRead.get(path) ?? 0;
    const bytes = readFrom(path, start);
    let at = 0;
    // A kill may leave the last record short, and a power cut may leave zeros in its place.
    while (at + headerBytes <= bytes.length && bytes.readUInt32LE(at) > 0) {
      const end = at + headerBytes + bytes.readUInt32LE(at);
      const data = bytes.subarray(at + headerBytes, end);
      const isIntact = (part: Buffer, sumAt: number): boolean =>
        checksum(part).equals(bytes.subarray(sumAt, sumAt + 4));
      const lengthIsIntact = isIntact(bytes.subarray(at, at + 8), at + 8);
      if (lengthIsIntact && end + footerBytes > bytes.length) break;
      if (!lengthIsIntact || !isIntact(data, end)) throw new InputError(`${path} is damaged at byte ${start + at}.`);
      this.#add(eventType.decode(data) as unknown as Event);
      at = end + footerBytes;
    }
    this.#bytesRead.set(path, start + at);
    return at > 0;
  }

  #add(event: Event): void {
    const step = Number(event.step);
    if (event.sessionLog?.status === sessionStart) this.#forgetFrom(step);
    for (const { tag, simpleValue } of event.summary?.value ?? []) {
      if (!this.scalars.has(tag)) this.scalars.set(tag, { steps: [], values: [] });
      const { steps, values } = this.scalars.get(tag)!;
      if (steps.at(-1) === step) values.pop();
      else steps.push(step);
      values.push(simpleValue);
    }
  }

  /** A resumed run does again what came after its checkpoint. */
  #forgetFrom(step: number): void {
    for (const [tag, { steps, values }] of this.scalars) {
      steps.length = values.length = steps.findLastIndex((earlier) => earlier < step) + 1;
      if (steps.length === 0) this.scalars.delete(tag);
    }
  }
}
