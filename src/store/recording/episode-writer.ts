import { rmSync } from "node:fs";
import { messageOf, ReinsError } from "../../core/errors.js";
import type { CameraFrame, EpisodeHeader, EpisodeOutcome, Observation, Tick } from "./episode.js";
import { McapFileWriter } from "./mcap-writer.js";
import { encodeFrame, endRecord, type EpisodeMessages, episodeMessages } from "./messages.js";
import { EpisodeTime, type FixedMessage, formatVersion, headerRecord } from "./messages.js";
import { imageSchema } from "./schemas.js";

const flushEveryMs = 250;
const chunkBytes = 1 << 20;

export interface WriterOptions {
  /** False leaves it to the system when data reaches the disk, for what can be made again after a power cut. */
  readonly durable?: boolean;
}

/**
 * Writes one episode. Every call is synchronous and may wait for the disk, so keep it off the control loop's thread.
 * If a write fails it throws a ReinsError, and the file stays as a cut episode.
 */
export class EpisodeWriter {
  readonly path: string;
  readonly #file: McapFileWriter;
  readonly #time: EpisodeTime;
  readonly #messages: EpisodeMessages;
  readonly #cameraChannels: ReadonlyMap<string, number>;
  readonly #durable: boolean;
  #flushedAtMs = performance.now();
  #ticks = 0;
  #open = true;

  constructor(path: string, header: EpisodeHeader, { durable = true }: WriterOptions = {}) {
    this.path = path;
    this.#durable = durable;
    this.#time = new EpisodeTime(header.startedAtMs);
    const { observed, commanded, cameraTopics } = (this.#messages = episodeMessages(header));
    const file = (this.#file = new McapFileWriter(path));
    const { task, startedAtMs, robot, source, measures, signals, cameras } = header;
    file.addMetadata(headerRecord, {
      version: String(formatVersion),
      task,
      startedAtMs: String(Math.round(startedAtMs)),
      setup: JSON.stringify({ robot, source, measures, signals, cameras }),
      writerPid: String(process.pid),
    });
    for (const { topic, schema } of [...observed, ...commanded]) file.addChannel(topic, schema);
    this.#cameraChannels = new Map(cameras.map((name, at) => [name, file.addChannel(cameraTopics[at], imageSchema)]));
    try {
      this.#write(() => file.flush());
    } catch (error) {
      this.discard();
      throw error;
    }
  }

  get ticks(): number {
    return this.#ticks;
  }

  /** Copies the tick, so the caller may fill it again. */
  addTick(tick: Tick): void {
    const { observed, commanded } = this.#messages;
    const nanos = this.#time.nanos(tick.seconds);
    this.#add(observed, 0, tick, nanos);
    this.#add(commanded, observed.length, tick, nanos);
    this.#ticks++;
    this.#flushIfDue();
  }

  addFrame(frame: CameraFrame): void {
    const channel = this.#cameraChannels.get(frame.camera);
    if (channel === undefined) throw new Error(`The recording has no camera "${frame.camera}"`);
    const nanos = this.#time.nanos(frame.seconds);
    this.#file.addMessage(channel, nanos, encodeFrame(frame, nanos));
    this.#flushIfDue();
  }

  /** Adding does this four times a second. Call it when nothing more may come for a while. */
  flush(): void {
    this.#write(() => {
      this.#flushedAtMs = performance.now();
      this.#file.flush();
      if (this.#durable) this.#file.sync();
    });
  }

  /** `final` is what was measured after the last tick's command. */
  finish(outcome: EpisodeOutcome, final: Observation | null): void {
    if (final) this.#add(this.#messages.observed, 0, final, this.#time.nanos(final.seconds));
    this.#write(() => {
      this.#file.flush();
      this.#file.addMetadata(endRecord, { outcome });
      this.#file.end();
      if (this.#durable) this.#file.sync();
    });
    this.#close();
  }

  /** Deletes the episode, finished or not. */
  discard(): void {
    this.#close();
    rmSync(this.path, { force: true });
  }

  #add<Source>(messages: readonly FixedMessage<Source>[], firstChannel: number, source: Source, nanos: bigint): void {
    for (let at = 0; at < messages.length; at++) {
      this.#file.addMessage(firstChannel + at, nanos, messages[at].encode(source, nanos));
    }
  }

  #flushIfDue(): void {
    if (!this.#open || performance.now() - this.#flushedAtMs >= flushEveryMs) this.flush();
    else if (this.#file.pendingBytes >= chunkBytes) this.#write(() => this.#file.flush());
  }

  #write(work: () => void): void {
    if (!this.#open) throw new ReinsError(`${this.path} is closed.`);
    try {
      work();
    } catch (error) {
      this.#close();
      throw new ReinsError(`Could not write ${this.path}: ${messageOf(error)}`, { cause: error });
    }
  }

  #close(): void {
    this.#open = false;
    this.#file.close();
  }
}
