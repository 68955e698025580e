import { basename } from "node:path";
import { InputError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import type { Episode } from "../recording/episode-reader.js";
import { setupMismatch } from "../recording/folder.js";
import { CameraWriter, type Clip, longestClipSeconds } from "./lerobot-camera.js";
import { type Notes, notesPath } from "./lerobot-layout.js";
import { RowMaker } from "./lerobot-rows.js";
import { LeRobotWriter } from "./lerobot-writer.js";
import { NearestFrame, resample } from "./resample.js";
import type { FindFfmpeg } from "./video.js";

export interface LeRobotExportOptions {
  readonly fps?: number | undefined;
  readonly ffmpeg: FindFfmpeg;
  readonly report: Reporter;
}

export interface ExportedDataset {
  readonly episodes: number;
  readonly frames: number;
  readonly fps: number;
  readonly cameras: readonly string[];
  /** How many of the episodes were cut short by a kill or a full disk. */
  readonly cut: number;
  /** The files of the episodes that held nothing to export. */
  readonly skipped: readonly string[];
}

/** Writes the episodes into the empty folder `root` as a LeRobotDataset v3.0. */
export async function writeLeRobotDataset(
  episodes: readonly Episode[],
  root: string,
  options: LeRobotExportOptions,
): Promise<ExportedDataset> {
  const { report } = options;
  const [{ header }] = episodes;
  for (const { path, header: found } of episodes) {
    const mismatch = setupMismatch(header, found);
    if (mismatch) throw new InputError(`${path} does not fit the episodes before it: ${mismatch}.`);
  }
  const names = header.cameras.filter((camera) => {
    for (const episode of episodes) for (const _ of episode.frames(camera)) return true;
    report(`Camera "${camera}" gave no frames, so it is left out.`);
    return false;
  });
  const rate = Math.max(1, Math.round(header.robot.rate));
  // A video at a fast loop's rate would only repeat each frame.
  const fps = options.fps ?? (names.length > 0 && rate > 60 ? 30 : rate);
  const ffmpeg = names.length > 0 ? await options.ffmpeg() : "";
  const cameras = new Map(names.map((name) => [name, new CameraWriter(root, name, ffmpeg, fps)]));
  const job = new Export(root, episodes, cameras, fps);
  const skipped: string[] = [];
  try {
    for (const episode of episodes) {
      const problem = await job.add(episode);
      if (problem === null) continue;
      report(`${episode.path} is left out: ${problem}.`);
      skipped.push(episode.path);
    }
    if (job.writer.episodes === 0) throw new InputError("The recording holds no ticks to export.");
    await job.writer.finish();
  } finally {
    for (const camera of cameras.values()) await camera.abort();
  }
  const { rows, writer, written } = job;
  writer.writeJson(notesPath, { version: 1, ...rows.notes, episodes: written } satisfies Notes);
  if (rows.uncommanded > 0) report(`${rows.uncommanded} frames had no command: their action is the next measurement.`);
  if (rows.held > 0) report(`${rows.held} values were not measured: each repeats the one before, or is 0.`);
  const cut = written.filter(({ outcome }) => outcome === "cut").length;
  return { episodes: writer.episodes, frames: writer.frames, fps, cameras: names, cut, skipped };
}

class Export {
  readonly rows: RowMaker;
  readonly writer: LeRobotWriter;
  readonly written: Notes["episodes"] = [];
  readonly #cameras: ReadonlyMap<string, CameraWriter>;
  readonly #fps: number;

  constructor(root: string, episodes: readonly Episode[], cameras: ReadonlyMap<string, CameraWriter>, fps: number) {
    this.rows = new RowMaker(episodes.map(({ header }) => header));
    const { robotType, features } = this.rows;
    this.writer = new LeRobotWriter(root, { robotType, features, fps, cameras: [...cameras.values()] });
    this.#cameras = cameras;
    this.#fps = fps;
  }

  /** Returns why the episode was left out, or null. */
  async add(episode: Episode): Promise<string | null> {
    const { rows, writer } = this;
    const { task } = episode.header;
    const feeds = [...this.#cameras].map(([name, video]) => ({
      name,
      video,
      frames: new NearestFrame(episode.frames(name)),
    }));
    const samples = resample(episode.ticks(), this.#fps, rows.canStart);
    const longest = feeds.length > 0 ? longestClipSeconds * this.#fps : Infinity;
    try {
      let step = samples.next();
      if (step.done) return "it has no tick with every joint measured";
      const blind = feeds.find(({ frames }) => !frames.at(-Infinity));
      if (blind) return `it has no frame from camera "${blind.name}"`;
      rows.row.fill(0);
      while (!step.done) {
        const clips: Clip[] = [];
        for (const { video, frames } of feeds) clips.push(await video.startEpisode(frames.at(step.value.seconds)!));
        const taskIndex = writer.taskIndex(task);
        for (let frame = 0; !step.done && frame < longest; frame++) {
          rows.fill(step.value);
          for (const { video, frames } of feeds) await video.add(frames.at(step.value.seconds)!);
          step = samples.next();
          const done = step.done === true && episode.outcome !== "cut";
          const success = done && episode.outcome === "success";
          rows.label(done, success, this.#fps, frame, writer.episodes, writer.frames, taskIndex);
          writer.addRow(rows.row);
        }
        await writer.endEpisode(task, clips);
        this.written.push({ file: basename(episode.path), outcome: step.done ? episode.outcome : "unmarked" });
      }
      return null;
    } finally {
      samples.return(undefined);
      for (const { frames } of feeds) frames.close();
    }
  }
}
