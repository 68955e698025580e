import type { Codec, Packet } from "./codec.js";

// FF FF, id, length, instruction or status, data, checksum. The length counts what follows it.

function checksum(frame: Uint8Array): number {
  let sum = 0;
  for (let at = 2; at < frame.length - 1; at++) sum += frame[at];
  return ~sum & 0xff;
}

function encode(id: number, code: number, data: ArrayLike<number>): Uint8Array {
  const frame = Buffer.allocUnsafe(data.length + 6);
  frame[0] = frame[1] = 0xff;
  frame[2] = id;
  frame[3] = data.length + 2;
  frame[4] = code;
  frame.set(data, 5);
  frame[frame.length - 1] = checksum(frame);
  return frame;
}

function decode(frame: Uint8Array): Packet {
  return { id: frame[2], code: frame[4], data: frame.subarray(5, -1) };
}

export const feetechCodec: Codec = {
  fieldBytes: 1,
  replyOverheadBytes: 6,
  claimedLength(bytes, start, end) {
    if (bytes[start] !== 0xff || (start + 1 < end && bytes[start + 1] !== 0xff)) return 0;
    if (end - start < 4) return null;
    const isHeader = bytes[start + 2] !== 0xff && bytes[start + 3] >= 2;
    return isHeader ? bytes[start + 3] + 4 : 0;
  },
  isIntact: (frame) => frame[frame.length - 1] === checksum(frame),
  encodeRequest: encode,
  encodeReply: encode,
  decodeRequest: decode,
  decodeReply: decode,
};
