import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pictureFormatOf } from "../../core/camera.js";
import { InputError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import { createTick, type EpisodeOutcome, type RecordingSetup, type Tick } from "../recording/episode.js";
import type { Importable, ImportSink } from "./import-sink.js";
import { type DatasetJoints, findJoints, type JointValue } from "./lerobot-joints.js";
import { keys } from "./lerobot-layout.js";
import { type FeatureInfo, LeRobotMeta } from "./lerobot-meta.js";
import { readRowGroups, type RowGroup } from "./parquet.js";
import type { JointScale } from "./scales.js";
import { decodeVideo, type FindFfmpeg } from "./video.js";

export interface LeRobotImportOptions {
  /** For a dataset that does not name its joints. */
  readonly jointNames: readonly string[];
  /** Replaces the dataset's own texts. */
  readonly task?: string | undefined;
  readonly ffmpeg: FindFfmpeg;
  readonly report: Reporter;
}

interface Signal {
  readonly key: string;
  readonly name: string;
  readonly start: number;
  readonly size: number;
}

const bookkeeping = ["timestamp", "frame_index", "episode_index", "index", "task_index", "next.done"];

function isCamera({ dtype, info }: FeatureInfo): boolean {
  return (dtype === "video" || dtype === "image") && !info.is_depth_map && !info["video.is_depth_map"];
}

function cameraName(key: string): string {
  return key.replace(/^observation\.(images\.)?/, "");
}

function findSignals({ info, notes }: LeRobotMeta): Signal[] {
  return Object.entries(info.features).flatMap(([key, { dtype, shape }]) => {
    const isNumbers = /^(float|u?int|bool)/.test(dtype) && shape.length === 1;
    if (!isNumbers || !key.startsWith("observation.") || key === keys.state) return [];
    const sizes = key === keys.signals && notes ? notes.signals : { [key.slice("observation.".length)]: shape[0] };
    let end = 0;
    return Object.entries(sizes).map(([name, size]) => ({ key, name, size, start: (end += size) - size }));
  });
}

/** A LeRobot dataset of version 2.1 or 3.0. */
export class LeRobotDataset implements Importable {
  readonly setup: RecordingSetup;
  readonly scales: Importable["scales"];
  readonly #meta: LeRobotMeta;
  readonly #options: LeRobotImportOptions;
  readonly #joints: DatasetJoints;
  readonly #signals: Signal[];
  readonly #cameraKeys: string[];

  constructor(root: string, options: LeRobotImportOptions) {
    const meta = (this.#meta = new LeRobotMeta(root));
    const { robot_type, fps, features } = meta.info;
    this.#options = options;
    this.#joints = findJoints(meta, options.jointNames);
    this.#signals = findSignals(meta);
    this.#cameraKeys = Object.keys(features).filter((key) => isCamera(features[key]));
    this.scales = meta.notes?.joints ?? null;
    this.setup = {
      robot: { name: robot_type || "robot", rate: fps, joints: this.#joints.joints },
      source: basename(resolve(root)),
      measures: [...new Set(this.#joints.state.map(({ quantity }) => quantity))],
      signals: Object.fromEntries(this.#signals.map(({ name, size }) => [name, size])),
      cameras: this.#cameraKeys.map(cameraName),
    };
  }

  get hint(): string {
    const { min = [], max = [] } = this.#meta.extremes(keys.state) ?? {};
    const { joints, state } = this.#joints;
    const spans = state.flatMap(({ joint, quantity }, at) =>
      quantity === "position" && at < max.length
        ? `${joints[joint].name} ${min[at].toFixed(1)} to ${max[at].toFixed(1)}`
        : [],
    );
    return spans.length > 0 ? `Its positions span ${spans.join(", ")}.` : "";
  }

  async copy(sink: ImportSink, scales: readonly JointScale[]): Promise<void> {
    const meta = this.#meta;
    const { fps, features, total_frames } = meta.info;
    const { task, report } = this.#options;
    const tasks = await meta.tasks();
    const videoKeys = this.#cameraKeys.filter((key) => features[key].dtype === "video");
    const ffmpeg = videoKeys.length > 0 ? await this.#options.ffmpeg() : "";
    const findVideo = await meta.videos();
    const read = new Set([keys.state, keys.action, keys.requested, keys.success, "episode_index", "task_index"]);
    for (const key of [...this.#signals.map((signal) => signal.key), ...this.#cameraKeys]) read.add(key);
    const ignored = Object.keys(features).filter((key) => !read.has(key) && !bookkeeping.includes(key));
    if (ignored.length > 0 && !meta.notes) report(`Not imported: ${ignored.join(", ")}.`);

    // A dataset has no dates, so its episodes follow each other from when it was saved.
    const savedAtMs = Math.round(statSync(meta.infoPath).mtimeMs);
    const tick = Object.assign(createTick(this.setup), { commander: "human" as const });
    let [episode, frame, succeeded] = [NaN, 0, false];
    let videos: { key: string; path: string; images: AsyncGenerator<Uint8Array> }[] = [];
    const closeVideos = (): Promise<unknown> => Promise.all(videos.map(({ images }) => images.return(undefined)));
    const outcome = (): EpisodeOutcome => {
      const marked = succeeded ? "success" : "failure";
      return meta.notes?.episodes[episode]?.outcome ?? (features[keys.success] ? marked : "unmarked");
    };
    try {
      for (const table of meta.tables("data")) {
        for await (const { rows, columns } of readRowGroups(table, (name) => read.has(name))) {
          const missing = [...read].find((key) => features[key] && !columns[key] && !videoKeys.includes(key));
          if (missing) throw new InputError(`${table} has no column "${missing}".`);
          for (let row = 0; row < rows; row++, frame++) {
            const index = Number(columns.episode_index?.[row] ?? 0);
            if (index !== episode) {
              if (frame > 0) sink.endEpisode(outcome());
              [episode, frame, succeeded] = [index, 0, false];
              const text = task ?? tasks.get(Number(columns.task_index?.[row])) ?? "";
              sink.startEpisode({ task: text, startedAtMs: savedAtMs + Math.round((1000 * sink.ticks) / fps) });
              await closeVideos();
              videos = videoKeys.map((key) => {
                const { path, fromSeconds } = findVideo(key, index);
                return { key, path, images: decodeVideo(ffmpeg, path, fromSeconds, fps) };
              });
            }
            tick.seconds = frame / fps;
            this.#fill(tick, columns, row, scales);
            sink.addTick(tick);
            succeeded ||= Number(valueAt(columns[keys.success]?.[row], 0)) > 0;
            for (const key of this.#cameraKeys) {
              const video = videos.find((found) => found.key === key);
              const data: Uint8Array | undefined = video
                ? (await video.images.next()).value
                : columns[key]?.[row]?.bytes;
              const format = data && pictureFormatOf(data);
              if (!format) throw new InputError(`${video?.path ?? table} lacks frame ${frame} of episode ${episode}.`);
              sink.addFrame({ camera: cameraName(key), seconds: tick.seconds, format, data });
            }
          }
        }
      }
    } finally {
      await closeVideos();
    }
    if (frame > 0) sink.endEpisode(outcome());
    if (sink.ticks !== total_frames) {
      throw new InputError(
        `${meta.infoPath} counts ${total_frames} frames, but the data files hold ${sink.ticks}. Is the dataset complete?`,
      );
    }
  }

  #fill(tick: Tick, columns: RowGroup["columns"], row: number, scales: readonly JointScale[]): void {
    const { state, action, joints } = this.#joints;
    const inSi = (key: string, at: number, { joint, quantity }: JointValue): number => {
      const value = valueAt(columns[key]?.[row], at);
      if (quantity === "effort") return value;
      return value * scales[joint].step + (quantity === "position" ? scales[joint].zero : 0);
    };
    state.forEach((value, at) => (tick[value.quantity][value.joint] = inSi(keys.state, at, value)));
    action.forEach((value, at) => {
      if (value.quantity !== joints[value.joint].mode) return;
      tick.applied[value.joint] = inSi(keys.action, at, value);
      tick.requested[value.joint] = inSi(columns[keys.requested] ? keys.requested : keys.action, at, value);
    });
    for (const { key, name, start, size } of this.#signals) {
      for (let at = 0; at < size; at++) tick.signals[name][at] = valueAt(columns[key]?.[row], start + at);
    }
  }
}

/** A feature of one value may be stored as a number, or as a list of one. */
function valueAt(cell: unknown, at: number): number {
  return Number((typeof cell === "object" ? (cell as ArrayLike<unknown> | null)?.[at] : cell) ?? NaN);
}
