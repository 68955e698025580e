import { closeSync, mkdirSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import protobuf from "protobufjs";

/** The part of TensorBoard's event.proto that scalars need. */
export const eventType = protobuf
  .parse(
    `syntax = "proto2";
    message Event {
      optional double wall_time = 1;
      optional int64 step = 2;
      optional string file_version = 3;
      optional Summary summary = 5;
      optional SessionLog session_log = 7;
    }
    message Summary { repeated Value value = 1; }
    message Value { optional string tag = 1; optional float simple_value = 2; }
    message SessionLog { optional int32 status = 1; }`,
  )
  .root.lookupType("Event");

export const sessionStart = 1;

/** One TensorBoard event file. Each call is written at once, so a crash loses nothing. */
export class EventFile {
  #file: number | null;

  /** When a run resumes, TensorBoard drops what the folder's earlier files hold beyond `resumedAtStep`. */
  constructor(folder: string, resumedAtStep = 0) {
    mkdirSync(folder, { recursive: true });
    // TensorBoard reads files in the order of their names. Unlike the clock, a count never goes back.
    const counts = readdirSync(folder).map((name) =>
      Number(/^events\.out\.tfevents\.(\d+)\.reins$/.exec(name)?.[1] ?? 0),
    );
    const count = String(Math.max(0, ...counts) + 1).padStart(6, "0");
    this.#file = openSync(join(folder, `events.out.tfevents.${count}.reins`), "wx");
    this.#write({ fileVersion: "brain.Event:2" });
    this.#write({ step: resumedAtStep + 1, sessionLog: { status: sessionStart } });
  }

  scalars(step: number, values: Readonly<Record<string, number>>): void {
    const value = Object.entries(values).map(([tag, simpleValue]) => ({ tag, simpleValue }));
    this.#write({ step, summary: { value } });
  }

  /** Safe to call twice. */
  close(): void {
    if (this.#file !== null) closeSync(this.#file);
    this.#file = null;
  }

  /** A TFRecord: the length and the data, each followed by its checksum. */
  #write(event: object): void {
    if (this.#file === null) throw new Error("The event file is closed.");
    const data = eventType.encode({ wallTime: Date.now() / 1000, ...event }).finish();
    const length = Buffer.alloc(8);
    length.writeUInt32LE(data.length);
    writeFileSync(this.#file, Buffer.concat([length, checksum(length), data, checksum(data)]));
  }
}

/** CRC-32C, rotated and offset as TFRecord asks. */
export function checksum(bytes: Uint8Array): Buffer {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0x82f63b78 & -(crc & 1));
  }
  crc = ~crc;
  const packed = Buffer.alloc(4);
  packed.writeUInt32LE((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0);
  return packed;
}
