import { join } from "node:path";
import type { CameraFrame } from "../recording/episode.js";
import { fillPath, keys, placeOf, videoPath } from "./lerobot-layout.js";
import { Statistics } from "./statistics.js";
import { VideoEncoder, type VideoFormat, videoFormatOf } from "./video.js";

/** Past this time in a video, float32 is too coarse for LeRobot to find a frame. */
const longestVideoSeconds = 1024;
export const longestClipSeconds = 1000;

/** One episode's part of a video file. */
export interface Clip {
  readonly file: number;
  readonly firstFrame: number;
  frames: number;
  decoded: number;
  readonly pixels: Statistics;
}

/** One camera's video files in a dataset. Short episodes share a file, since starting ffmpeg takes a while. */
export class CameraWriter {
  readonly key: string;
  readonly #root: string;
  readonly #ffmpeg: string;
  readonly #fps: number;
  readonly #pixels = new Statistics(3, 1 << 14);
  readonly #pixel = new Float64Array(3);
  readonly #undecoded: Clip[] = [];
  #format: VideoFormat | undefined;
  #encoder: VideoEncoder | undefined;
  #files = 0;
  #frames = 0;

  constructor(root: string, camera: string, ffmpeg: string, fps: number) {
    this.key = keys.camera + camera.replaceAll(/[/\\]/g, "_");
    this.#root = root;
    this.#ffmpeg = ffmpeg;
    this.#fps = fps;
  }

  async startEpisode(first: CameraFrame): Promise<Clip> {
    this.#format ??= await videoFormatOf(this.#ffmpeg, first);
    const isFull = (this.#encoder?.frames ?? 0) >= (longestVideoSeconds - longestClipSeconds) * this.#fps;
    if (isFull || this.#encoder?.options.input !== first.format) await this.closeFile();
    this.#encoder ??= new VideoEncoder(this.#ffmpeg, {
      ...this.#format,
      path: join(this.#root, fillPath(videoPath, { video_key: this.key, ...placeOf(this.#files++) })),
      fps: this.#fps,
      input: first.format,
      onPixels: (rgb) => this.#measure(rgb),
    });
    const place = { file: this.#files - 1, firstFrame: this.#encoder.frames };
    const clip = { ...place, frames: 0, decoded: 0, pixels: new Statistics(3, 1 << 10) };
    this.#undecoded.push(clip);
    return clip;
  }

  async add(frame: CameraFrame): Promise<void> {
    this.#undecoded[this.#undecoded.length - 1].frames++;
    this.#frames++;
    await this.#encoder?.add(frame.data);
  }

  /** After this, the statistics of every clip so far are complete. */
  async closeFile(): Promise<void> {
    await this.#encoder?.finish();
    this.#encoder = undefined;
  }

  async abort(): Promise<void> {
    await this.#encoder?.abort();
  }

  /** Of a clip, or of all of them. Each number has the shape that LeRobot gives a colour channel. */
  summary(clip?: Clip): Record<string, unknown[]> {
    const summary = Object.entries((clip?.pixels ?? this.#pixels).summary());
    const shaped = summary.map(([name, channels]) => [name, channels.map((value) => [[value]])]);
    return { ...Object.fromEntries(shaped), count: [clip?.frames ?? this.#frames] };
  }

  feature(): object {
    const { width, height, pixelFormat } = this.#format!;
    const video = { height, width, codec: "h264", pix_fmt: pixelFormat, fps: this.#fps, channels: 3 };
    const info = Object.fromEntries(Object.entries(video).map(([name, value]) => [`video.${name}`, value]));
    return {
      dtype: "video",
      shape: [height, width, 3],
      names: ["height", "width", "channels"],
      info: { ...info, has_audio: false, is_depth_map: false },
    };
  }

  #measure(rgb: Uint8Array): void {
    if (this.#undecoded.length > 1 && this.#undecoded[0].decoded === this.#undecoded[0].frames) this.#undecoded.shift();
    const [clip] = this.#undecoded;
    clip.decoded++;
    for (let at = 0; at < rgb.length; at += 3) {
      for (let channel = 0; channel < 3; channel++) this.#pixel[channel] = rgb[at + channel] / 255;
      clip.pixels.add(this.#pixel);
      this.#pixels.add(this.#pixel);
    }
  }
}
