import { z } from "zod";
import { InputError } from "../../core/errors.js";
import { jointModes } from "../../core/limits.js";
import { type CameraFrame, copyObservation, copyTick, createTick, episodeOutcomes } from "./episode.js";
import type { EpisodeHeader, EpisodeOutcome, Observation, Tick } from "./episode.js";
import { McapFile } from "./mcap-reader.js";
import { decodeFrame, endRecord, episodeMessages, EpisodeTime, formatVersion, headerRecord } from "./messages.js";

const setupSchema = z.object({
  robot: z.looseObject({
    name: z.string(),
    rate: z.number().positive(),
    joints: z.array(z.looseObject({ name: z.string(), unit: z.enum(["rad", "m"]), mode: z.enum(jointModes) })),
  }),
  source: z.string(),
  measures: z.array(z.enum(["position", "velocity", "effort", "load", "temperature"])),
  signals: z.record(z.string(), z.int().min(0).max(1_000_000)),
  cameras: z.array(z.string()),
});

const outcomeSchema = z.enum(episodeOutcomes).catch("cut");

export type EpisodeEvent =
  | { readonly kind: "tick"; readonly tick: Tick }
  | { readonly kind: "frame"; readonly frame: CameraFrame }
  | { readonly kind: "final"; readonly observation: Observation };

/** One stored episode. Opening it reads only its two ends, and each pass over it streams from the disk. */
export class Episode {
  readonly path: string;
  readonly header: EpisodeHeader;
  readonly outcome: EpisodeOutcome;
  /** The process that may still be writing it. Null once the file has its index. */
  readonly writerPid: number | null;
  readonly #file: McapFile;

  /** Null if the file was cut before its header was written. */
  static open(path: string): Episode | null {
    const file = new McapFile(path);
    const metadata = file.metadata(headerRecord);
    if (metadata) return new Episode(file, metadata);
    for (const { type } of file.records()) {
      if (type === "Header") continue;
      throw new InputError(`${path} was not recorded by Reins. If it is a ROS 2 bag, "reins import" converts it.`);
    }
    return null;
  }

  private constructor(file: McapFile, metadata: ReadonlyMap<string, string>) {
    this.path = file.path;
    this.#file = file;
    this.header = parseHeader(file.path, metadata);
    this.outcome = file.isWhole ? outcomeSchema.parse(file.metadata(endRecord)?.get("outcome")) : "cut";
    this.writerPid = file.isWhole ? null : Number(metadata.get("writerPid"));
  }

  /** Ticks and frames as they were written, and then any final observation. One tick is filled again and again. */
  *events(): Generator<EpisodeEvent> {
    const { observed, commanded, cameraTopics } = episodeMessages(this.header);
    const fixed = [...observed, ...commanded];
    const time = new EpisodeTime(this.header.startedAtMs);
    const tick = createTick(this.header);
    const tickEvent = { kind: "tick", tick } as const;
    const messages: ((typeof fixed)[number] | undefined)[] = [];
    const cameras: (string | undefined)[] = [];
    let observedOnly = false;
    for (const record of this.#file.records()) {
      if (record.type === "Channel") {
        messages[record.id] = fixed.find(({ topic }) => topic === record.topic);
        cameras[record.id] = this.header.cameras[cameraTopics.indexOf(record.topic)];
      }
      if (record.type !== "Message") continue;
      const { channelId, data, logTime } = record;
      const camera = cameras[channelId];
      if (camera !== undefined) yield { kind: "frame", frame: decodeFrame(data, camera, time.seconds(logTime)) };
      const message = messages[channelId];
      if (!message) continue;
      if (data.length < message.size) throw new InputError(`${this.path} is damaged: ${message.topic} is too short.`);
      message.read(new DataView(data.buffer, data.byteOffset, data.length), tick);
      if (message === fixed[0]) tick.seconds = time.seconds(logTime);
      observedOnly = message !== fixed[fixed.length - 1];
      if (!observedOnly) yield tickEvent;
    }
    if (observedOnly) yield { kind: "final", observation: tick };
  }

  /** Each is valid until the next is asked for. `copyTick` keeps one. */
  *ticks(): Generator<Tick> {
    for (const event of this.events()) if (event.kind === "tick") yield event.tick;
  }

  *frames(camera: string): Generator<CameraFrame> {
    for (const event of this.events()) if (event.kind === "frame" && event.frame.camera === camera) yield event.frame;
  }

  /** All but the frames, in memory. An episode that was cut or imported may have no final observation. */
  load(): { ticks: Tick[]; final: Observation | null } {
    const ticks: Tick[] = [];
    let final: Observation | null = null;
    for (const event of this.events()) {
      if (event.kind === "tick") ticks.push(copyTick(event.tick));
      else if (event.kind === "final") final = copyObservation(event.observation);
    }
    return { ticks, final };
  }
}

function parseHeader(path: string, metadata: ReadonlyMap<string, string>): EpisodeHeader {
  const { version, task = "", startedAtMs, setup } = Object.fromEntries(metadata);
  if (Number(version) !== formatVersion) {
    throw new InputError(`${path} has format version ${version}, and this Reins reads ${formatVersion}. Update Reins.`);
  }
  try {
    return { ...setupSchema.parse(JSON.parse(setup)), task, startedAtMs: z.int().parse(Number(startedAtMs)) };
  } catch (error) {
    throw new InputError(`${path} is damaged: its "${headerRecord}" record cannot be read.`, { cause: error });
  }
}
