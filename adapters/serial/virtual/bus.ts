import { Random } from "../../../src/core/random.js";
import { wireSeconds } from "../link.js";
import { broadcastId, FrameScanner, Instruction, type Packet } from "../servos/codec.js";
import { encodeFastReply } from "../servos/dynamixel-codec.js";
import type { Family } from "../servos/family.js";
import type { VirtualDevice } from "./device.js";
import { Refusal, type VirtualServo } from "./servo.js";

/** What goes wrong on the wire. Shares are of replies, from 0 to 1. */
export interface WireFaults {
  garble: number;
  drop: number;
  late: number;
  /** The share of replies that arrive one byte at a time. */
  split: number;
  /** How long every reply is held back, as by a USB adapter's latency timer. */
  latencySeconds: number;
  /** The port stays open, but nothing is heard or said. */
  silent: boolean;
}

/** Longer than a tick at 50 Hz, so that a late reply lands in the next cycle. */
const lateSeconds = 0.021;
/** Half a packet that is followed by this much silence is forgotten. */
const packetGapSeconds = 0.05;
const longestRequestBytes = 1024;
const returnDelayUnitSeconds = 2e-6;
const firmwareVersion = 45;
const nothing = new Uint8Array(0);

/** Virtual servos on one half-duplex line, which takes as long over each byte as a real one. */
export class VirtualBus implements VirtualDevice {
  readonly faults: WireFaults = { garble: 0, drop: 0, late: 0, split: 0, latencySeconds: 0, silent: false };
  readonly #scanner: FrameScanner;
  readonly #random: Random;
  readonly #deferred = new Map<VirtualServo, Uint8Array>();
  /** In order of time. */
  readonly #outbox: { readonly seconds: number; readonly bytes: Uint8Array }[] = [];
  #heardSeconds = -Infinity;
  #lineFreeSeconds = -Infinity;
  #baud: number;

  /** `baud` is used where the host's rate cannot be known. */
  constructor(
    readonly family: Family,
    readonly servos: readonly VirtualServo[],
    { baud = 1_000_000, seed = 0 } = {},
  ) {
    this.#scanner = new FrameScanner(family.codec);
    this.#random = new Random(seed);
    this.#baud = baud;
  }

  get nextSeconds(): number {
    return this.#outbox[0]?.seconds ?? Infinity;
  }

  receive(bytes: Uint8Array, nowSeconds: number, baud: number | null): void {
    if (this.faults.silent) return;
    if (nowSeconds - this.#heardSeconds > packetGapSeconds) this.#scanner.clear();
    this.#heardSeconds = nowSeconds;
    this.#baud = baud ?? this.#baud;
    const baudCode = this.family.baudCodes.get(this.#baud);
    this.#scanner.push(bytes);
    for (let frame; (frame = this.#scanner.next(longestRequestBytes));) {
      this.#lineFreeSeconds = Math.max(this.#lineFreeSeconds, nowSeconds) + wireSeconds(frame.length, this.#baud);
      const listeners = this.servos.filter((servo) => baud === null || servo.get("baud") === baudCode);
      for (const servo of listeners) servo.hearTraffic();
      this.#obey(this.family.codec.decodeRequest(frame), listeners);
    }
  }

  transmit(nowSeconds: number): Uint8Array | null {
    return this.nextSeconds <= nowSeconds ? this.#outbox.shift()!.bytes : null;
  }

  #field(data: Uint8Array, index: number): number {
    return this.family.codec.fieldBytes === 1 ? data[index] : data[2 * index] | (data[2 * index + 1] << 8);
  }

  #obey(request: Packet, listeners: readonly VirtualServo[]): void {
    const { id, code, data } = request;
    const withId = (wanted: number): VirtualServo[] => listeners.filter((servo) => servo.get("id") === wanted);
    const [address, size] = [this.#field(data, 0), this.#field(data, 1)];
    const rest = data.subarray(2 * this.family.codec.fieldBytes);
    const isDynamixel = this.family.name === "dynamixel";

    if (code === Instruction.syncWrite) {
      for (let at = 0; at + size < rest.length; at += size + 1) {
        for (const servo of withId(rest[at])) servo.write(address, rest.subarray(at + 1, at + 1 + size));
      }
    } else if (code === Instruction.syncRead) {
      for (const wanted of rest) {
        // A Dynamixel waits for the one before it, so an absent one silences the rest.
        if (isDynamixel && withId(wanted).length === 0) break;
        this.#answer(withId(wanted), (servo) => [Refusal.none, servo.read(address, size)]);
      }
    } else if (code === Instruction.fastSyncRead && isDynamixel) {
      const asked = Array.from(rest).flatMap(withId);
      const parts = asked.map((servo) => ({
        id: servo.get("id"),
        code: servo.status,
        data: servo.read(address, size),
      }));
      if (parts.length === rest.length) this.#send(encodeFastReply(parts), 0);
    } else if (id !== broadcastId) {
      this.#answer(withId(id), (servo) => this.#carryOut(servo, request));
    } else {
      for (const servo of listeners) {
        const result = this.#carryOut(servo, request);
        if (code === Instruction.ping) this.#answer([servo], () => result);
      }
    }
  }

  #carryOut(servo: VirtualServo, { code, data }: Packet): [refusal: number, data: Uint8Array] {
    const write = (request: Uint8Array): number =>
      servo.write(this.#field(request, 0), request.subarray(this.family.codec.fieldBytes));
    switch (code) {
      case Instruction.ping: {
        const identity = Uint8Array.of(...servo.read(0, 2), firmwareVersion);
        return [Refusal.none, this.family.name === "dynamixel" ? identity : nothing];
      }
      case Instruction.read:
        return [Refusal.none, servo.read(this.#field(data, 0), this.#field(data, 1))];
      case Instruction.write:
        return [write(data), nothing];
      case Instruction.deferredWrite:
        this.#deferred.set(servo, Uint8Array.from(data));
        return [Refusal.none, nothing];
      case Instruction.trigger: {
        const deferred = this.#deferred.get(servo);
        this.#deferred.delete(servo);
        return [deferred ? write(deferred) : Refusal.instruction, nothing];
      }
      case Instruction.reboot:
        servo.restart();
        return [Refusal.none, nothing];
      default:
        return [Refusal.instruction, nothing];
    }
  }

  /** Servos that share an id all act, and their replies collide. */
  #answer(servos: readonly VirtualServo[], act: (servo: VirtualServo) => [number, Uint8Array]): void {
    const frames = servos.map((servo) => {
      const id = servo.get("id");
      const [refusal, data] = act(servo);
      return this.family.codec.encodeReply(id, servo.status | (this.family.alertBit ? refusal : 0), data);
    });
    if (frames.length === 0) return;
    const mixed = frames.reduce((mix, frame) => mix.map((byte, at) => byte & frame[at]));
    this.#send(mixed, servos[0].get("returnDelay") * returnDelayUnitSeconds);
  }

  #send(frame: Uint8Array, delaySeconds: number): void {
    const { faults } = this;
    const happens = (share: number): boolean => share > 0 && this.#random.uniform() < share;
    const startSeconds = this.#lineFreeSeconds + delaySeconds;
    this.#lineFreeSeconds = startSeconds + wireSeconds(frame.length, this.#baud);
    if (happens(faults.drop)) return;
    if (happens(faults.garble)) frame[this.#random.below(frame.length)] ^= 1 + this.#random.below(255);
    const heldSeconds = faults.latencySeconds + (happens(faults.late) ? lateSeconds : 0);
    const pieceBytes = happens(faults.split) ? 1 : frame.length;
    for (let end = pieceBytes; end <= frame.length; end += pieceBytes) {
      const seconds = startSeconds + wireSeconds(end, this.#baud) + heldSeconds;
      const place = this.#outbox.findLastIndex((waiting) => waiting.seconds <= seconds) + 1;
      this.#outbox.splice(place, 0, { seconds, bytes: frame.subarray(end - pieceBytes, end) });
    }
  }
}
