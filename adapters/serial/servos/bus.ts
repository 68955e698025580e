import { ReinsError } from "../../../src/core/errors.js";
import { type Link, listen, wireSeconds } from "../link.js";
import { attempts } from "../timing.js";
import { broadcastId, encodeFields, FrameScanner, Instruction, type Packet } from "./codec.js";
import type { Family } from "./family.js";
import { decodeValue, encodeValue, type Register } from "./register.js";

/** A stretch of a servo's memory. */
export interface Span {
  readonly address: number;
  readonly size: number;
}

/** How long to wait for replies. */
export interface Patience {
  /** For each attempt in turn. */
  readonly attemptSeconds: readonly number[];
  /** No attempt lasts beyond this time on the link's clock. */
  readonly deadlineSeconds: number;
}

/** Covers a servo's longest return delay, and a USB frame each way. */
const turnaroundSeconds = 0.002;
/** The least that the system takes to pass a reply on. */
const settlingSeconds = 0.0002;
/** Outside the control loop. The first waits are short, so that a lost reply does not starve a bus watchdog. */
const unhurriedSeconds = [0.06, 0.09, 0.14, 0.2, 0.3, 0.45];
/** No register has this size, so its replies pass for no other's. */
const fence: Span = { address: 0, size: 3 };

export function idsOf(servos: readonly { readonly id: number }[]): number[] {
  return servos.map(({ id }) => id);
}

export function listIds(ids: readonly number[]): string {
  return `${ids.length === 1 ? "id" : "ids"} ${ids.join(", ")}`;
}

/** Servos of one family on one half-duplex line. Calls do not overlap. */
export class ServoBus {
  /** By id, how many replies have been missing, late or damaged. */
  readonly errorCounts = new Map<number, number>();
  readonly #scanner: FrameScanner;

  constructor(
    readonly link: Link,
    readonly family: Family,
  ) {
    this.#scanner = new FrameScanner(family.codec);
  }

  /**
   * One sync read, repeated for those that do not answer. `onReply` gets each servo's place in `ids` and its reply,
   * which is valid during the call. Returns how many requests it took.
   */
  async gather(
    span: Span,
    ids: readonly number[],
    { attemptSeconds, deadlineSeconds }: Patience,
    onReply: (index: number, reply: Packet) => void,
  ): Promise<number> {
    let missing = ids;
    let requests = 0;
    while (
      missing.length > 0 &&
      requests < attemptSeconds.length &&
      (requests === 0 || this.link.nowSeconds() < deadlineSeconds)
    ) {
      const until = Math.min(this.link.nowSeconds() + attemptSeconds[requests++], deadlineSeconds);
      const replies = await this.#syncRead(span, missing, until);
      for (const reply of replies.values()) onReply(ids.indexOf(reply.id), reply);
      if (replies.size === missing.length) break;
      // A servo may wait for the one before it, so the first that is missing goes last.
      const [first, ...others] = missing.filter((id) => !replies.has(id));
      missing = [...others, first];
      for (const id of missing) this.errorCounts.set(id, (this.errorCounts.get(id) ?? 0) + 1);
    }
    return requests;
  }

  /** Each servo's value, or null where it does not answer. */
  async tryRead(register: Register, ids: readonly number[], patience?: Patience): Promise<(number | null)[]> {
    const values: (number | null)[] = ids.map(() => null);
    const requests = await this.gather(register, ids, patience ?? this.unhurried(register, ids), (index, { data }) => {
      values[index] = decodeValue(register, data, 0);
    });
    if (requests > 1 && !patience) {
      // A reply to an earlier attempt may still come, and would pass for the next register's. A servo answers in order.
      const answering = ids.filter((_, index) => values[index] !== null);
      await this.gather(fence, answering, this.unhurried(fence, answering), () => {});
    }
    return values;
  }

  async read(register: Register, ids: readonly number[]): Promise<number[]> {
    const values = await this.tryRead(register, ids);
    const silent = ids.filter((_, index) => values[index] === null);
    if (silent.length > 0)
      throw new ReinsError(`${this.link.name}: ${this.link.lost ?? `no answer from ${listIds(silent)}`}.`);
    return values as number[];
  }

  /** One sync write, which no servo answers. */
  write(register: Register, ids: readonly number[], values: ArrayLike<number>): void {
    if (ids.length === 0) return;
    const parameters = encodeFields(this.family.codec, register.address, register.size);
    for (let index = 0; index < ids.length; index++) {
      parameters.push(ids[index]);
      encodeValue(register, values[index], parameters, parameters.length);
    }
    this.link.send(this.family.codec.encodeRequest(broadcastId, Instruction.syncWrite, parameters));
  }

  /** Writes until the values read back, give or take `slack`, and throws if they do not. */
  async set(register: Register, ids: readonly number[], wanted: number | readonly number[], slack = 0): Promise<void> {
    const values = typeof wanted === "number" ? ids.map(() => wanted) : wanted;
    for (let attempt = 1; ; attempt++) {
      this.write(register, ids, values);
      const found = await this.read(register, ids);
      const at = found.findIndex((value, index) => Math.abs(value - values[index]) > slack);
      if (at < 0) return;
      if (attempt === attempts) {
        const what = `register ${register.address} reads ${found[at]} after ${values[at]} was written`;
        throw new ReinsError(`${this.link.name}: servo ${ids[at]} refuses a setting: ${what}. Run \`reins doctor\`.`);
      }
    }
  }

  /** The model numbers of those among `ids` that answer. Each is asked alone, so one that is absent hides no other. */
  async scan(ids: readonly number[], waitSeconds = 0.25): Promise<Map<number, number>> {
    const { codec, registers } = this.family;
    const fields = encodeFields(codec, registers.model.address, registers.model.size);
    const models = new Map<number, number>();
    const collect = (bytes: Uint8Array): void => {
      this.#eachReply(bytes, registers.model, 0, ({ id, code, data }) => {
        // Some adapters echo, and a Feetech request also passes for a reply.
        const isEcho = code === Instruction.read && data[0] === fields[0] && data[1] === fields[1];
        if (!isEcho && ids.includes(id)) models.set(id, decodeValue(registers.model, data, 0));
      });
    };
    const listenFor = (seconds: number, isDone: () => boolean): Promise<boolean> =>
      listen(this.link, this.link.nowSeconds() + seconds, (bytes) => {
        collect(bytes);
        return isDone();
      });

    this.#dropInput();
    for (const id of ids) {
      const request = codec.encodeRequest(id, Instruction.read, fields);
      this.link.send(request);
      // Only the wire must be free before the next request. A reply that the adapter holds back still counts later.
      await listenFor(wireSeconds(2 * request.length, this.link.baud) + turnaroundSeconds, () => models.has(id));
    }
    if (models.size < ids.length) await listenFor(waitSeconds, () => models.size === ids.length);
    return models;
  }

  /** Waits, and drops whatever arrives meanwhile. */
  async pause(seconds: number): Promise<void> {
    await listen(this.link, this.link.nowSeconds() + seconds, () => false);
  }

  /** The patience for a read outside the control loop. */
  unhurried(span: Span, ids: readonly number[]): Patience {
    const replyBytes = ids.length * (span.size + this.family.codec.replyOverheadBytes);
    // The request, and a sync write before it, may be on the wire for as long again each.
    const busySeconds = wireSeconds(3 * replyBytes, this.link.baud);
    return { attemptSeconds: unhurriedSeconds.map((seconds) => seconds + busySeconds), deadlineSeconds: Infinity };
  }

  async #syncRead(span: Span, ids: readonly number[], deadlineSeconds: number): Promise<Map<number, Packet>> {
    const { codec } = this.family;
    const parameters = encodeFields(codec, span.address, span.size).concat(ids);
    const request = codec.encodeRequest(broadcastId, Instruction.syncRead, parameters);
    const replies = new Map<number, Packet>();
    const frames: [id: number, frame: Uint8Array][] = [];
    const keep = (reply: Packet, frame: Uint8Array): void => {
      if (!ids.includes(reply.id)) return;
      replies.set(reply.id, reply);
      frames.push([reply.id, frame]);
    };

    this.#dropInput();
    const skippedBefore = this.#scanner.skippedBytes;
    this.link.send(request);
    // One sleep while the wire is busy costs far less than waking for each reply.
    const busySeconds = wireSeconds(
      request.length + ids.length * (span.size + codec.replyOverheadBytes),
      this.link.baud,
    );
    this.link.sleep(Math.min(this.link.nowSeconds() + busySeconds + settlingSeconds, deadlineSeconds));
    await listen(this.link, deadlineSeconds, (bytes) => {
      this.#eachReply(bytes, span, request.length, keep);
      return replies.size === ids.length;
    });
    if (replies.size < ids.length && this.#scanner.skippedBytes > skippedBefore) {
      // A reply that lost bytes takes the start of the next, and one time in 256 passes a one-byte checksum with it.
      const holdsAnother = (frame: Uint8Array): boolean =>
        frame.some((_, at) => at > 0 && [null, frame.length].includes(codec.claimedLength(frame, at, frame.length)));
      for (const [id, frame] of frames) if (holdsAnother(frame)) replies.delete(id);
    }
    return replies;
  }

  #eachReply(bytes: Uint8Array, span: Span, echoBytes: number, use: (reply: Packet, frame: Uint8Array) => void): void {
    const { codec } = this.family;
    const mostStuffingBytes = codec.fieldBytes === 2 ? Math.ceil(span.size / 3) : 0;
    const longestBytes = Math.max(echoBytes, span.size + codec.replyOverheadBytes + mostStuffingBytes);
    this.#scanner.push(bytes);
    for (let frame; (frame = this.#scanner.next(longestBytes));) {
      const reply = codec.decodeReply(frame);
      if (reply?.data.length === span.size) use(reply, frame);
    }
  }

  /** A reply does not say what it answers, so whatever came before a request must go. */
  #dropInput(): void {
    while (this.link.take());
    this.#scanner.clear();
  }
}
