export const broadcastId = 0xfe;

/** The instructions that both makers number alike, and two that only Dynamixel has. */
export const Instruction = {
  ping: 0x01,
  read: 0x02,
  write: 0x03,
  deferredWrite: 0x04,
  trigger: 0x05,
  reboot: 0x08,
  syncRead: 0x82,
  syncWrite: 0x83,
  fastSyncRead: 0x8a,
} as const;

export interface Packet {
  readonly id: number;
  /** A request's instruction, or a reply's status byte. */
  readonly code: number;
  readonly data: Uint8Array;
}

/** One maker's frames. */
export interface Codec {
  /** The size of an address or a count among a request's parameters. */
  readonly fieldBytes: 1 | 2;
  /** How much longer a reply is than its data, before any stuffing. */
  readonly replyOverheadBytes: number;
  /** The length that a frame starting at `start` claims: 0 if none can start there, null if it is too soon to say. */
  claimedLength(bytes: Uint8Array, start: number, end: number): number | null;
  isIntact(frame: Uint8Array): boolean;
  encodeRequest(id: number, instruction: number, parameters: ArrayLike<number>): Uint8Array;
  encodeReply(id: number, status: number, data: ArrayLike<number>): Uint8Array;
  decodeRequest(frame: Uint8Array): Packet;
  /** Null if the frame is not a reply. */
  decodeReply(frame: Uint8Array): Packet | null;
}

/** An address and a count, as a request's parameters hold them. */
export function encodeFields(codec: Codec, ...fields: number[]): number[] {
  return codec.fieldBytes === 1 ? fields : fields.flatMap((field) => [field & 0xff, field >> 8]);
}

/** Finds intact frames in a stream that may hold noise and may be split anywhere. */
export class FrameScanner {
  /** How many bytes have belonged to no intact frame. */
  skippedBytes = 0;
  readonly #codec: Codec;
  #bytes = new Uint8Array(1024);
  #start = 0;
  #end = 0;

  constructor(codec: Codec) {
    this.#codec = codec;
  }

  push(bytes: Uint8Array): void {
    if (this.#end + bytes.length > this.#bytes.length) {
      const waiting = this.#bytes.subarray(this.#start, this.#end);
      this.#bytes = new Uint8Array(waiting.length + bytes.length + 1024);
      this.#bytes.set(waiting);
      this.#start = 0;
      this.#end = waiting.length;
    }
    this.#bytes.set(bytes, this.#end);
    this.#end += bytes.length;
  }

  /** The next frame, valid until `clear`. `longestBytes` keeps a damaged length from hiding the frames behind it. */
  next(longestBytes: number): Uint8Array | null {
    for (; this.#start < this.#end; this.#start++, this.skippedBytes++) {
      const length = this.#codec.claimedLength(this.#bytes, this.#start, this.#end);
      if (length === 0 || (length ?? 0) > longestBytes) continue;
      if (length === null || this.#start + length > this.#end) break;
      const frame = this.#bytes.subarray(this.#start, this.#start + length);
      if (!this.#codec.isIntact(frame)) continue;
      this.#start += length;
      return frame;
    }
    return null;
  }

  clear(): void {
    this.#start = this.#end = 0;
  }
}
