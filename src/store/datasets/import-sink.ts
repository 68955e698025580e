import { rmSync } from "node:fs";
import { InputError } from "../../core/errors.js";
import type { EpisodeWriter } from "../recording/episode-writer.js";
import type { CameraFrame, EpisodeOutcome, EpisodeStart, RecordingSetup, Tick } from "../recording/episode.js";
import { readRecording, RecordingWriter } from "../recording/folder.js";
import type { JointScale } from "./scales.js";

/** Where an import puts its episodes. It can take all of them back, so that a failed import adds nothing. */
export class ImportSink {
  readonly setup: RecordingSetup;
  readonly paths: string[] = [];
  /** Each joint's extreme measured positions. */
  readonly lowest: Float64Array;
  readonly highest: Float64Array;
  ticks = 0;
  readonly #recording: RecordingWriter;
  readonly #earlierStarts: ReadonlySet<number>;
  #episode: EpisodeWriter | undefined;

  constructor(folder: string, setup: RecordingSetup) {
    this.setup = setup;
    this.#recording = new RecordingWriter(folder, setup, { durable: false });
    const earlier = this.#recording.earlierEpisodes > 0 ? readRecording(folder).map(({ header }) => header) : [];
    this.#earlierStarts = new Set(earlier.flatMap((h) => (h.source === setup.source ? h.startedAtMs : [])));
    this.lowest = new Float64Array(setup.robot.joints.length).fill(Infinity);
    this.highest = new Float64Array(setup.robot.joints.length).fill(-Infinity);
  }

  startEpisode(start: EpisodeStart): void {
    if (this.#earlierStarts.has(start.startedAtMs)) {
      throw new InputError(`${this.#recording.folder} already holds ${this.setup.source}. Use a new folder.`);
    }
    this.#episode = this.#recording.startEpisode(start);
    this.paths.push(this.#episode.path);
  }

  addTick(tick: Tick): void {
    for (let joint = 0; joint < tick.position.length; joint++) {
      if (tick.position[joint] < this.lowest[joint]) this.lowest[joint] = tick.position[joint];
      if (tick.position[joint] > this.highest[joint]) this.highest[joint] = tick.position[joint];
    }
    this.#episode!.addTick(tick);
    this.ticks++;
  }

  addFrame(frame: CameraFrame): void {
    this.#episode!.addFrame(frame);
  }

  endEpisode(outcome: EpisodeOutcome): void {
    this.#episode!.finish(outcome, null);
  }

  undo(): void {
    this.#episode?.discard();
    for (const path of this.paths) rmSync(path, { force: true });
  }
}

/** A dataset that has been opened, and can be copied once its joints' units are known. */
export interface Importable {
  /** With every joint in radians, until the units say otherwise. */
  readonly setup: RecordingSetup;
  /** By joint name, where the dataset states its units. */
  readonly scales: Readonly<Record<string, JointScale>> | null;
  /** What its values look like, for someone who has to tell their unit. */
  readonly hint: string;
  copy(sink: ImportSink, scales: readonly JointScale[]): Promise<void>;
}
