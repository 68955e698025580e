import { closeSync, openSync, readSync, statSync } from "node:fs";
import { crc32, zstdDecompressSync } from "node:zlib";
import { MCAP_MAGIC, McapStreamReader, type McapTypes } from "@mcap/core";
import lz4 from "lz4js";
import { InputError, messageOf } from "../../core/errors.js";

const magic = Buffer.from(MCAP_MAGIC);
/** The footer ends with the summary's offset, another offset and a checksum. */
const footerFieldBytes = 20;
const dataEndBytes = 13;
const mostRecordBytes = 2 ** 28;
const firstBlockBytes = 1 << 13;
const blockBytes = 1 << 18;

function checkedSize(bytes: number | bigint): number {
  if (bytes > mostRecordBytes) throw new Error(`a record has more than ${mostRecordBytes} bytes.`);
  return Number(bytes);
}

const decompressHandlers: McapTypes.DecompressHandlers = {
  zstd: (data, size) => zstdDecompressSync(data, { maxOutputLength: Math.max(1, checkedSize(size)) }),
  lz4: (data, size) => lz4.decompress(data, checkedSize(size)),
};

/** An MCAP file, whole or cut short. */
export class McapFile {
  readonly path: string;
  /** False if its writer never finished. */
  readonly isWhole: boolean;
  readonly #summaryStart: number;

  constructor(path: string) {
    this.path = path;
    const tailBytes = footerFieldBytes + magic.length;
    const [tail = Buffer.alloc(0)] = blocksOf(path, Math.max(0, statSync(path).size - tailBytes));
    this.isWhole = magic.equals(tail.subarray(footerFieldBytes));
    this.#summaryStart = this.isWhole ? Number(tail.readBigUInt64LE()) : 0;
  }

  /** The records from `offset` on, with chunks unpacked. A file that was cut ends with its last whole chunk. */
  *records(offset = 0): Generator<McapTypes.TypedMcapRecord> {
    const reader = new McapStreamReader({ decompressHandlers, noMagicPrefix: offset > 0 });
    let started = offset > 0;
    // Only chunks have checksums of their own. Other writers differ in what the data section's covers.
    let [isOurs, crc, position] = [false, 0, offset];
    for (const block of blocksOf(this.path, offset)) {
      reader.append(block);
      const dataBytes = this.#summaryStart - dataEndBytes - position;
      if (dataBytes > 0) crc = crc32(block.subarray(0, dataBytes), crc);
      position += block.length;
      try {
        for (let record; (record = reader.nextRecord()); started = true) {
          if (record.type === "Header") isOurs = this.#summaryStart > 0 && record.library.startsWith("reins ");
          if (isOurs && record.type === "Unknown") throw new Error("a record is of no known kind.");
          if (isOurs && record.type === "DataEnd" && ![0, crc].includes(record.dataSectionCrc)) {
            throw new Error("it fails its checksum.");
          }
          yield record;
        }
        checkedSize(reader.bytesRemaining());
      } catch (error) {
        if (!started) throw new InputError(`${this.path} is not an MCAP file.`);
        // A power cut can leave anything after the last bytes that reached the disk.
        if (!this.isWhole) return;
        throw new InputError(`${this.path} is damaged: ${messageOf(error)}`);
      }
    }
    if (this.isWhole && !reader.done()) throw new InputError(`${this.path} is damaged: a record runs past its end.`);
  }

  /** The records that list what the file holds. Without a summary, that takes all of them. */
  summary(): Generator<McapTypes.TypedMcapRecord> {
    return this.records(this.#summaryStart);
  }

  metadata(name: string): ReadonlyMap<string, string> | undefined {
    for (let record of this.summary()) {
      if (record.type === "MetadataIndex" && record.name === name) [record] = this.records(Number(record.offset));
      if (record.type === "Metadata" && record.name === name) return record.metadata;
    }
    return undefined;
  }
}

/** Each block is valid until the next is asked for. The first is small, since it is often all that is wanted. */
function* blocksOf(path: string, offset: number): Generator<Buffer> {
  if (!Number.isSafeInteger(offset)) throw new InputError(`${path} is damaged: its index points outside it.`);
  const file = openSync(path, "r");
  try {
    let block = Buffer.allocUnsafe(firstBlockBytes);
    for (let size; (size = readSync(file, block, 0, block.length, offset)) > 0; offset += size) {
      yield block.subarray(0, size);
      if (size === firstBlockBytes) block = Buffer.allocUnsafe(blockBytes);
    }
  } finally {
    closeSync(file);
  }
}
