import { basename } from "node:path";
import type { Picture } from "../../core/camera.js";
import { messageOf } from "../../core/errors.js";
import type { EpisodeWriter } from "../../store/recording/episode-writer.js";
import type { RecordingWriter } from "../../store/recording/folder.js";
import type { CameraPlan } from "./camera-plans.js";
import type { RowKind, TickRing } from "./tick-ring.js";
import type { WriterMessage } from "./writer-thread.js";

/** An episode opens with each camera's latest picture, if that is no older than this. */
const openingPictureSeconds = 1;

const outcomeWords = { success: "a success", failure: "a failure", unmarked: "unmarked", cut: "cut" } as const;

/** The writer's side of a recording: it turns the ring's rows and the cameras' pictures into files. */
export class EpisodeFiles {
  readonly #recording: RecordingWriter;
  readonly #ring: TickRing;
  readonly #task: string;
  readonly #tell: (message: WriterMessage) => void;
  readonly #pictures = new Map<CameraPlan, Picture>();
  #open: EpisodeWriter | null = null;
  /** The one that may still be discarded. */
  #latest: EpisodeWriter | null = null;
  #start = { loopSeconds: 0, unixSeconds: 0 };
  #kept = 0;

  constructor(recording: RecordingWriter, ring: TickRing, task: string, tell: (message: WriterMessage) => void) {
    this.#recording = recording;
    this.#ring = ring;
    this.#task = task;
    this.#tell = tell;
  }

  drain(): void {
    for (let kind; (kind = this.#ring.take());) this.#attempt(kind);
  }

  addPicture(camera: CameraPlan, picture: Picture): void {
    this.drain();
    this.#pictures.set(camera, picture);
    this.#attempt(camera);
  }

  /** An episode that is still open has lost its loop. */
  close(): void {
    this.drain();
    this.#attempt("close");
  }

  /** A failed write leaves a cut episode. The rest of it is lost, and the next episode tries again. */
  #attempt(what: RowKind | CameraPlan | "close"): void {
    try {
      if (what === "close") this.#open?.finish("cut", null);
      else if (typeof what === "object") this.#writePicture(what);
      else this.#writeRow(what);
    } catch (error) {
      this.#open = null;
      this.#tell({ kind: "failed", text: messageOf(error) });
    }
  }

  #writeRow(kind: RowKind): void {
    if (kind === "discard") return this.#discard();
    if (kind === "first") this.#begin();
    const { tick } = this.#ring;
    const episode = this.#open;
    if (!episode) return;
    tick.seconds -= this.#start.loopSeconds;
    if (kind === "first" || kind === "tick") return episode.addTick(tick);
    episode.finish(kind, tick);
    this.#open = null;
    this.#say(`Saved ${basename(episode.path)}: ${tick.seconds.toFixed(1)} s, ${outcomeWords[kind]}.`);
  }

  #begin(): void {
    const startedAtMs = Math.round(this.#ring.unixMs);
    this.#start = { loopSeconds: this.#ring.tick.seconds, unixSeconds: startedAtMs / 1000 };
    this.#latest = null;
    this.#latest = this.#open = this.#recording.startEpisode({ task: this.#task, startedAtMs });
    this.#tell({ kind: "kept", episodes: ++this.#kept });
    this.#say(`Recording ${basename(this.#open.path)}.`);
    for (const camera of this.#pictures.keys()) this.#writePicture(camera);
  }

  #discard(): void {
    const episode = this.#latest;
    if (!episode) return this.#say("There is no episode to discard.");
    this.#latest = this.#open = null;
    episode.discard();
    this.#tell({ kind: "kept", episodes: --this.#kept });
    this.#say(`Discarded ${basename(episode.path)}.`);
  }

  #writePicture(camera: CameraPlan): void {
    const picture = this.#pictures.get(camera)!;
    const seconds = picture.seconds - (camera.type === "mujoco" ? this.#start.loopSeconds : this.#start.unixSeconds);
    if (seconds >= -openingPictureSeconds) this.#open?.addFrame({ ...picture, camera: camera.name, seconds });
  }

  #say(text: string): void {
    this.#tell({ kind: "note", text });
  }
}
