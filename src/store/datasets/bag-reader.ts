import { createReadStream, createWriteStream, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createZstdDecompress, zstdDecompressSync } from "node:zlib";
import { CdrReader } from "@foxglove/cdr";
import type { McapTypes } from "@mcap/core";
import { InputError, messageOf } from "../../core/errors.js";
import { inNaturalOrder } from "../recording/folder.js";
import { McapFile } from "../recording/mcap-reader.js";

const zstdMagic = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

export interface BagMessage {
  readonly topic: string;
  /** When the recorder received it, which is the one clock that all topics share. */
  readonly nanos: bigint;
  readonly data: Uint8Array;
}

export interface JointState {
  readonly names: string[];
  readonly position: Float64Array;
  readonly velocity: Float64Array;
  readonly effort: Float64Array;
}

/** A ROS 2 bag in MCAP format: one file, or a folder with the parts of one. */
export class Bag {
  readonly files: McapFile[] = [];
  #scratch: string | undefined;

  /** Call `close` afterwards. */
  static async open(path: string): Promise<Bag> {
    const paths = statSync(path).isDirectory()
      ? inNaturalOrder(readdirSync(path)).map((name) => join(path, name))
      : [path];
    const parts = paths.filter((part) => /^[^.].*\.mcap(\.zstd)?$/i.test(basename(part)));
    if (paths.some((part) => /\.(db3|db3\.zstd|bag)$/i.test(part)) && parts.length === 0) {
      throw new InputError(`${path} is a bag in an older format. Convert it to MCAP first, with "ros2 bag convert".`);
    }
    if (parts.length === 0) {
      throw new InputError(`${path} is neither a LeRobot dataset (with meta/info.json) nor a ROS 2 bag (.mcap).`);
    }
    const bag = new Bag();
    try {
      // Playing a compressed bag leaves an unpacked copy beside it.
      for (const part of parts.filter((found) => !parts.includes(`${found}.zstd`))) {
        bag.files.push(new McapFile(/\.zstd$/i.test(part) ? await bag.#unpack(part) : part));
      }
    } catch (error) {
      bag.close();
      throw error;
    }
    return bag;
  }

  /** The topics that have this message type. */
  topics(type: string): string[] {
    // Some writers leave out the "msg".
    const names = [type, type.replace("/msg/", "/")];
    const topics = this.files.flatMap((file) => {
      // A summary need not repeat the schemas and channels, nor put the schemas first.
      let listed = channelsIn(file.isWhole ? file.summary() : []);
      if (listed.length === 0) listed = channelsIn(file.records());
      return listed.filter(({ schema }) => names.includes(schema)).map(({ topic }) => topic);
    });
    return [...new Set(topics)];
  }

  *messages(wanted: readonly string[]): Generator<BagMessage> {
    for (const file of wanted.length > 0 ? this.files : []) {
      const topics = new Map<number, string>();
      for (const record of file.records()) {
        if (isCdrChannel(record) && wanted.includes(record.topic)) topics.set(record.id, record.topic);
        if (record.type !== "Message" || !topics.has(record.channelId)) continue;
        const { channelId, logTime, data } = record;
        const isPacked = data[0] === zstdMagic[0] && zstdMagic.equals(data.subarray(0, zstdMagic.length));
        yield { topic: topics.get(channelId)!, nanos: logTime, data: isPacked ? zstdDecompressSync(data) : data };
      }
    }
  }

  close(): void {
    if (this.#scratch) rmSync(this.#scratch, { recursive: true, force: true });
  }

  async #unpack(path: string): Promise<string> {
    this.#scratch ??= mkdtempSync(join(tmpdir(), "reins-bag-"));
    const unpacked = join(this.#scratch, basename(path).replace(/\.zstd$/i, ""));
    try {
      await pipeline(createReadStream(path), createZstdDecompress(), createWriteStream(unpacked));
    } catch (error) {
      throw new InputError(`${path} cannot be unpacked: ${messageOf(error)}`);
    }
    return unpacked;
  }
}

/** A topic may have several channels, in other encodings too. */
function isCdrChannel(record: McapTypes.TypedMcapRecord): record is McapTypes.TypedMcapRecords["Channel"] {
  return record.type === "Channel" && record.messageEncoding === "cdr";
}

/** The channels whose schemas are among the records too. */
function channelsIn(records: Iterable<McapTypes.TypedMcapRecord>): { topic: string; schema: string }[] {
  const schemas = new Map<number, string>();
  const channels = new Map<number, McapTypes.Channel>();
  for (const record of records) {
    if (record.type === "Schema") schemas.set(record.id, record.name);
    else if (isCdrChannel(record)) channels.set(record.id, record);
  }
  return [...channels.values()].flatMap(({ topic, schemaId }) => {
    const schema = schemas.get(schemaId);
    return schema === undefined ? [] : { topic, schema };
  });
}

/** Reads a message that starts with a header. */
function decode<Message>({ topic, data }: BagMessage, read: (reader: CdrReader) => Message): Message {
  try {
    const reader = new CdrReader(data);
    reader.seek(8);
    reader.string();
    return read(reader);
  } catch (error) {
    throw new InputError(`A message on ${topic} is damaged: ${messageOf(error)}`);
  }
}

export function decodeJointState(message: BagMessage): JointState {
  return decode(message, (reader) => {
    const count = reader.sequenceLength();
    if (count > message.data.length) throw new Error(`it cannot hold ${count} names`);
    const names = reader.stringArray(count);
    return { names, position: reader.float64Array(), velocity: reader.float64Array(), effort: reader.float64Array() };
  });
}

/** The picture in a CompressedImage. */
export function decodeImage(message: BagMessage): Uint8Array {
  return decode(message, (reader) => (reader.string(), reader.uint8Array()));
}
