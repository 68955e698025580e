import { crc32 } from "node:zlib";

const crcBytes = 4;
const longestRun = 0xff;
/** Far more than the longest message. Noise that runs on past this is dropped. */
const longestFrameBytes = 1024;

/** Consistent Overhead Byte Stuffing: each zero is replaced by the distance to the next. */
export function cobsEncode(bytes: Iterable<number>): number[] {
  const encoded = [1];
  let codeAt = 0;
  for (const byte of bytes) {
    if (encoded[codeAt] === longestRun) codeAt = encoded.push(1) - 1;
    if (byte === 0) codeAt = encoded.push(1) - 1;
    else encoded[codeAt] = encoded.push(byte) - codeAt;
  }
  return encoded;
}

export function cobsDecode(encoded: readonly number[]): number[] | null {
  const bytes: number[] = [];
  for (let at = 0; at < encoded.length;) {
    const code = encoded[at];
    if (at + code > encoded.length) return null;
    bytes.push(...encoded.slice(at + 1, (at += code)));
    if (code < longestRun && at < encoded.length) bytes.push(0);
  }
  return bytes;
}

/** The zero in front ends whatever noise came before. */
export function encodeFrame(message: Uint8Array): Uint8Array {
  const crc = Buffer.alloc(crcBytes);
  crc.writeUInt32LE(crc32(message));
  return Uint8Array.from([0, ...cobsEncode([...message, ...crc]), 0]);
}

/** Finds intact messages in a stream that may hold noise and may be split anywhere. */
export class FrameReader {
  #encoded: number[] = [];

  push(bytes: Uint8Array): Uint8Array[] {
    const messages: Uint8Array[] = [];
    for (const byte of bytes) {
      if (byte !== 0) {
        if (this.#encoded.length <= longestFrameBytes) this.#encoded.push(byte);
        continue;
      }
      const decoded = this.#encoded.length > longestFrameBytes ? null : cobsDecode(this.#encoded);
      this.#encoded = [];
      if (!decoded || decoded.length <= crcBytes) continue;
      const frame = Buffer.from(decoded);
      const message = frame.subarray(0, -crcBytes);
      if (crc32(message) === frame.readUInt32LE(message.length)) messages.push(message);
    }
    return messages;
  }
}
