// A checkpoint file: the magic text, the arrays one after another, a JSON index, then the index's length and CRC-32.
// The index comes last so that arrays can be streamed out.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { InputError, messageOf } from "../core/errors.js";
import { bytesOf, type LoadArray, type SavedArrays } from "../core/saved.js";
import { replaceFile } from "./atomic.js";

const magic = Buffer.from("REINS-CHECKPOINT");
const formatVersion = 1;
const trailerBytes = 8;
/** The index holds the robot's model. */
const mostIndexBytes = 2 ** 27;

interface Extent {
  readonly offset: number;
  readonly bytes: number;
  readonly crc: number;
}

interface Index {
  readonly format: number;
  readonly about: unknown;
  readonly arrays: Record<string, Extent | undefined>;
}

async function* encode(about: unknown, saved: SavedArrays): AsyncIterable<Uint8Array> {
  yield magic;
  const arrays: Index["arrays"] = {};
  let offset = magic.length;
  for await (const [name, values] of saved) {
    const bytes = bytesOf(values);
    arrays[name] = { offset, bytes: bytes.length, crc: crc32(bytes) };
    offset += bytes.length;
    yield bytes;
  }
  const index = Buffer.from(JSON.stringify({ format: formatVersion, about, arrays } satisfies Index));
  yield index;
  yield new Uint8Array(Uint32Array.of(index.length, crc32(index)).buffer);
}

/** `about` is any JSON. If `saved` throws, the checkpoint that was there stays. */
export function writeCheckpoint(path: string, about: unknown, saved: SavedArrays): Promise<void> {
  return replaceFile(path, encode(about, saved));
}

/** An open checkpoint. Each array is checked against its CRC as it is loaded. */
export class Checkpoint {
  readonly about: unknown;
  readonly #file: number;
  readonly #arrays: Index["arrays"];

  constructor(readonly path: string) {
    try {
      this.#file = openSync(path, "r");
    } catch (error) {
      throw new InputError(`Cannot open the checkpoint: ${messageOf(error)}`);
    }
    try {
      ({ about: this.about, arrays: this.#arrays } = this.#readIndex());
    } catch (error) {
      this.close();
      throw error;
    }
  }

  readonly load: LoadArray = (name, absent) => {
    const extent = this.#arrays[name];
    if (!extent && absent) return absent;
    if (!extent) throw this.#unusable(`it lacks "${name}"`);
    return this.#readChecked(extent, `"${name}"`).buffer;
  };

  close(): void {
    closeSync(this.#file);
  }

  #readIndex(): Index {
    const status = fstatSync(this.#file);
    if (!status.isFile()) throw this.#unusable("it is not a file");
    if (status.size < magic.length + trailerBytes) throw this.#unusable("it is cut short");
    if (!magic.equals(this.#read(0, magic.length))) throw this.#unusable("it was not written by Reins");
    const end = status.size - trailerBytes;
    const [bytes, crc] = new Uint32Array(this.#read(end, trailerBytes).buffer);
    // No bytes have a CRC of zero, so a file that ends in zeros would pass.
    if (bytes === 0 || bytes > Math.min(end, mostIndexBytes)) throw this.#unusable("it is cut short");
    const json = this.#readChecked({ offset: end - bytes, bytes, crc }, "its index");
    const index = JSON.parse(new TextDecoder().decode(json)) as Index;
    if (index.format === formatVersion) return index;
    throw this.#unusable(`its format is ${index.format}, and this Reins reads ${formatVersion}. Upgrade Reins`);
  }

  #read(offset: number, length: number): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(length);
    readSync(this.#file, bytes, 0, length, offset);
    return bytes;
  }

  #readChecked({ offset, bytes, crc }: Extent, what: string): Uint8Array<ArrayBuffer> {
    const found = this.#read(offset, bytes);
    if (crc32(found) !== crc) throw this.#unusable(`${what} is damaged or cut short`);
    return found;
  }

  #unusable(reason: string): InputError {
    return new InputError(`${this.path} is not a usable checkpoint: ${reason}.`);
  }
}
