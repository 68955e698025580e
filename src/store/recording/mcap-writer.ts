import { closeSync, fdatasyncSync, openSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { McapChunkBuilder, McapRecordBuilder, type McapTypes, Opcode } from "@mcap/core";
import { reinsVersion } from "../../core/package.js";
import type { MessageSchema } from "./schemas.js";

/**
 * An indexed MCAP file in the ros2 profile. The library's own writer is asynchronous and cannot close a chunk on
 * demand, and an open chunk is what a kill loses.
 */
export class McapFileWriter {
  readonly #file: number;
  readonly #records = new McapRecordBuilder();
  readonly #chunk = new McapChunkBuilder({});
  readonly #schemas: McapTypes.Schema[] = [];
  readonly #channels: McapTypes.Channel[] = [];
  readonly #messageCounts: number[] = [];
  readonly #chunkIndexes: McapTypes.ChunkIndex[] = [];
  readonly #metadataIndexes: McapTypes.MetadataIndex[] = [];
  #written = 0;
  #writtenCrc = 0;
  #closed = false;

  /** Fails if the file exists. */
  constructor(path: string) {
    this.#file = openSync(path, "wx");
    this.#records.writeMagic();
    this.#records.writeHeader({ profile: "ros2", library: `reins ${reinsVersion}` });
  }

  get pendingBytes(): number {
    return this.#chunk.byteLength;
  }

  get #offset(): bigint {
    return BigInt(this.#written + this.#records.length);
  }

  addChannel(topic: string, { name, definition }: MessageSchema): number {
    let schema = this.#schemas.find((known) => known.name === name);
    if (!schema) {
      schema = { id: this.#schemas.length + 1, name, encoding: "ros2msg", data: Buffer.from(definition) };
      this.#schemas.push(schema);
      this.#records.writeSchema(schema);
    }
    const metadata = new Map([["offered_qos_profiles", ""]]);
    const channel = { id: this.#channels.length, schemaId: schema.id, topic, messageEncoding: "cdr", metadata };
    this.#channels.push(channel);
    this.#messageCounts.push(0);
    this.#records.writeChannel(channel);
    return channel.id;
  }

  addMetadata(name: string, values: Record<string, string>): void {
    const offset = this.#offset;
    const length = this.#records.writeMetadata({ name, metadata: new Map(Object.entries(values)) });
    this.#metadataIndexes.push({ name, offset, length });
  }

  addMessage(channelId: number, nanos: bigint, data: Uint8Array): void {
    const sequence = this.#messageCounts[channelId]++;
    this.#chunk.addMessage({ channelId, sequence, logTime: nanos, publishTime: nanos, data });
  }

  /** Hands all that was added to the system, where it survives this process. */
  flush(): void {
    if (this.#chunk.numMessages > 0) this.#closeChunk();
    const { buffer } = this.#records;
    if (buffer.length === 0) return;
    writeFileSync(this.#file, buffer);
    this.#written += buffer.length;
    this.#writtenCrc = crc32(buffer, this.#writtenCrc);
    this.#records.reset();
  }

  /** Makes what was flushed survive a power cut. */
  sync(): void {
    fdatasyncSync(this.#file);
  }

  /** Writes the summary, with which readers can seek. */
  end(): void {
    const records = this.#records;
    this.flush();
    records.writeDataEnd({ dataSectionCrc: this.#writtenCrc });
    const summaryStart = this.#offset;
    const group = <Item>(groupOpcode: Opcode, items: Item[], write: (item: Item) => void): McapTypes.SummaryOffset => {
      const groupStart = this.#offset;
      items.forEach(write);
      return { groupOpcode, groupStart, groupLength: this.#offset - groupStart };
    };
    const groups = [
      group(Opcode.SCHEMA, this.#schemas, (schema) => records.writeSchema(schema)),
      group(Opcode.CHANNEL, this.#channels, (channel) => records.writeChannel(channel)),
      group(Opcode.STATISTICS, [this.#statistics()], (statistics) => records.writeStatistics(statistics)),
      group(Opcode.METADATA_INDEX, this.#metadataIndexes, (index) => records.writeMetadataIndex(index)),
      group(Opcode.CHUNK_INDEX, this.#chunkIndexes, (index) => records.writeChunkIndex(index)),
    ];
    const summaryOffsetStart = this.#offset;
    for (const offset of groups) if (offset.groupLength > 0n) records.writeSummaryOffset(offset);
    records.writeFooter({ summaryStart, summaryOffsetStart, summaryCrc: 0 });
    records.writeMagic();
    this.flush();
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    closeSync(this.#file);
  }

  #closeChunk(): void {
    const { buffer, messageStartTime, messageEndTime, indices } = this.#chunk;
    const size = BigInt(buffer.length);
    const shared = { messageStartTime, messageEndTime, uncompressedSize: size, compression: "" };
    const chunkStartOffset = this.#offset;
    const chunkLength = this.#records.writeChunk({ ...shared, uncompressedCrc: crc32(buffer), records: buffer });
    const messageIndexOffsets = new Map<number, bigint>();
    let messageIndexLength = 0n;
    for (const index of indices) {
      messageIndexOffsets.set(index.channelId, this.#offset);
      messageIndexLength += this.#records.writeMessageIndex(index);
    }
    const place = { chunkStartOffset, chunkLength, messageIndexOffsets, messageIndexLength };
    this.#chunkIndexes.push({ ...shared, ...place, compressedSize: size });
    this.#chunk.reset();
  }

  #statistics(): McapTypes.Statistics {
    let { messageStartTime, messageEndTime } = this.#chunkIndexes.at(0) ?? { messageStartTime: 0n, messageEndTime: 0n };
    for (const chunk of this.#chunkIndexes) {
      if (chunk.messageStartTime < messageStartTime) messageStartTime = chunk.messageStartTime;
      if (chunk.messageEndTime > messageEndTime) messageEndTime = chunk.messageEndTime;
    }
    return {
      messageCount: BigInt(this.#messageCounts.reduce((sum, count) => sum + count, 0)),
      schemaCount: this.#schemas.length,
      channelCount: this.#channels.length,
      attachmentCount: 0,
      metadataCount: this.#metadataIndexes.length,
      chunkCount: this.#chunkIndexes.length,
      messageStartTime,
      messageEndTime,
      channelMessageCounts: new Map(this.#messageCounts.map((count, id) => [id, BigInt(count)])),
    };
  }
}
