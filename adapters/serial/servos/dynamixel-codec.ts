import { broadcastId, type Codec, type Packet } from "./codec.js";

// FF FF FD 00, id, length (2), instruction, parameters, CRC (2). The length counts what follows it.

const header = [0xff, 0xff, 0xfd, 0x00];
const bodyStart = 7;
const statusInstruction = 0x55;

const crcTable = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x8005 : crc << 1;
  return crc;
});

/** CRC-16 with polynomial 0x8005, unreflected. */
function crc16(bytes: ArrayLike<number>, end = bytes.length): number {
  let crc = 0;
  for (let at = 0; at < end; at++) crc = ((crc << 8) & 0xffff) ^ crcTable[(crc >> 8) ^ bytes[at]];
  return crc;
}

/** Whether the three bytes before `at` would look like the start of a header. */
function followsHeader(bytes: ArrayLike<number>, at: number): boolean {
  return at >= 3 && bytes[at - 1] === 0xfd && bytes[at - 2] === 0xff && bytes[at - 3] === 0xff;
}

function begin(id: number, bodyLength: number): number[] {
  return [...header, id, (bodyLength + 2) & 0xff, (bodyLength + 2) >> 8];
}

function appendCrc(bytes: number[]): void {
  const crc = crc16(bytes);
  bytes.push(crc & 0xff, crc >> 8);
}

function encode(id: number, body: number[], data: ArrayLike<number>): Uint8Array {
  for (let at = 0; at < data.length; at++) {
    body.push(data[at]);
    if (followsHeader(body, body.length)) body.push(0xfd);
  }
  const bytes = begin(id, body.length).concat(body);
  appendCrc(bytes);
  return Buffer.from(bytes);
}

function unstuffedBody(frame: Uint8Array): Uint8Array {
  const body = frame.subarray(bodyStart, -2);
  return body.includes(0xfd) ? body.filter((byte, at) => !(byte === 0xfd && followsHeader(body, at))) : body;
}

export const dynamixelCodec: Codec = {
  fieldBytes: 2,
  replyOverheadBytes: 11,
  claimedLength(bytes, start, end) {
    for (let at = 0; at < header.length && start + at < end; at++) if (bytes[start + at] !== header[at]) return 0;
    if (end - start < bodyStart) return null;
    const length = bytes[start + 5] | (bytes[start + 6] << 8);
    return length >= 3 ? bodyStart + length : 0;
  },
  isIntact(frame) {
    const end = frame.length - 2;
    return crc16(frame, end) === (frame[end] | (frame[end + 1] << 8));
  },
  encodeRequest: (id, instruction, parameters) => encode(id, [instruction], parameters),
  encodeReply: (id, status, data) => encode(id, [statusInstruction, status], data),
  decodeRequest(frame) {
    const body = unstuffedBody(frame);
    return { id: frame[4], code: body[0], data: body.subarray(1) };
  },
  decodeReply(frame) {
    const body = unstuffedBody(frame);
    const isReply = body[0] === statusInstruction && body.length >= 2;
    return isReply ? { id: frame[4], code: body[1], data: body.subarray(2) } : null;
  },
};

/** The joint answer to a Fast Sync Read. Each servo's part ends in a running CRC, and nothing is stuffed. */
export function encodeFastReply(replies: readonly Packet[]): Uint8Array {
  const partsLength = replies.reduce((sum, { data }) => sum + data.length + 4, 0);
  const bytes = [...begin(broadcastId, partsLength - 1), statusInstruction];
  for (const { id, code, data } of replies) {
    bytes.push(code, id, ...data);
    appendCrc(bytes);
  }
  return Buffer.from(bytes);
}
