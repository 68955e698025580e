import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError, ReinsError } from "../../core/errors.js";
import type { CameraFrame } from "../recording/episode.js";

/** Gives the path of ffmpeg. It is called only if there is video. */
export type FindFfmpeg = () => Promise<string>;

export interface VideoFormat {
  readonly width: number;
  readonly height: number;
  readonly pixelFormat: string;
}

/** Statistics are taken from a grid of this many pixels a side. */
const gridSide = 16;
const gridBytes = 3 * gridSide ** 2;
export const endOfJpeg = Buffer.from([0xff, 0xd9]);

interface Run {
  readonly child: ChildProcessWithoutNullStreams;
  /** What it complained of, or null if it ended well. */
  readonly failure: Promise<string | null>;
}

function run(ffmpeg: string, args: string[]): Run {
  const child = spawn(ffmpeg, ["-v", "error", ...args]);
  let complaints = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (complaints = (complaints + text).slice(-600)));
  child.on("error", (error) => (complaints += error.message));
  child.stdin.on("error", () => {});
  const failure = new Promise<string | null>((settle) => {
    child.on("close", (status) => settle(status === 0 ? null : complaints.trim()));
  });
  return { child, failure };
}

function imageInput(format: CameraFrame["format"], fps: number): string[] {
  return `-f image2pipe -c:v ${format === "png" ? "png" : "mjpeg"} -framerate ${fps} -i -`.split(" ");
}

/** The format of a video that starts with this frame. */
export async function videoFormatOf(ffmpeg: string, frame: CameraFrame): Promise<VideoFormat> {
  const { child, failure } = run(ffmpeg, [...imageInput(frame.format, 1), ..."-f image2pipe -c:v pgm -".split(" ")]);
  child.stdin.end(frame.data);
  const [, width, height] = (await buffer(child.stdout)).toString("latin1", 0, 32).split(/\s/).map(Number);
  if (!height) throw new InputError(`A frame of camera "${frame.camera}" cannot be decoded. ${await failure}`);
  // The usual format needs even sides.
  return { width, height, pixelFormat: width % 2 || height % 2 ? "yuv444p" : "yuv420p" };
}

export interface EncoderOptions extends VideoFormat {
  readonly path: string;
  readonly fps: number;
  readonly input: CameraFrame["format"];
  /** Gets some of each frame's pixels, as RGB bytes, some time after the frame was added. */
  readonly onPixels: (rgb: Uint8Array) => void;
}

/** One H.264 file at a constant rate, with a key frame every second frame, so that training can seek in it quickly. */
export class VideoEncoder {
  readonly options: EncoderOptions;
  readonly #run: Run;
  #added = 0;
  #decoded = 0;

  constructor(ffmpeg: string, options: EncoderOptions) {
    this.options = options;
    const { path, fps, input, width, height, pixelFormat, onPixels } = options;
    mkdirSync(dirname(path), { recursive: true });
    const filters = [
      `scale=${width}:${height}:out_range=tv,format=${pixelFormat},split[video][copy]`,
      `[copy]scale=${gridSide}:${gridSide}:flags=neighbor,format=rgb24[grid]`,
    ];
    this.#run = run(ffmpeg, [
      ...imageInput(input, fps),
      ...`-filter_complex ${filters.join(";")} -map [grid] -f rawvideo -`.split(" "),
      ..."-map [video] -c:v libx264 -preset ultrafast -crf 23 -g 2 -bf 0 -movflags +faststart".split(" "),
      `file:${path}`,
    ]);
    let rest = Buffer.alloc(0);
    this.#run.child.stdout.on("data", (bytes: Buffer) => {
      for (rest = Buffer.concat([rest, bytes]); rest.length >= gridBytes; rest = rest.subarray(gridBytes)) {
        onPixels(rest.subarray(0, gridBytes));
        this.#decoded++;
      }
    });
  }

  get frames(): number {
    return this.#added;
  }

  async add(image: Uint8Array): Promise<void> {
    this.#added++;
    if (await new Promise((settle) => this.#run.child.stdin.write(image, settle))) await this.finish();
  }

  async finish(): Promise<void> {
    this.#run.child.stdin.end();
    const failure = await this.#run.failure;
    if (failure === null && this.#decoded === this.#added) return;
    const reason = failure ?? `Only ${this.#decoded} of its ${this.#added} frames could be decoded.`;
    throw new ReinsError(`Could not write ${this.options.path}. ${reason}`);
  }

  async abort(): Promise<void> {
    this.#run.child.kill("SIGKILL");
    await this.#run.failure;
  }
}

/** The frames of an MP4 file from `fromSeconds` on, `fps` to the second, as JPEG images. */
export async function* decodeVideo(
  ffmpeg: string,
  path: string,
  fromSeconds: number,
  fps: number,
): AsyncGenerator<Uint8Array> {
  // A little early, so that rounding cannot skip the first frame.
  const input = [...`-ss ${Math.max(0, fromSeconds - 5e-4).toFixed(6)} -f mp4 -i`.split(" "), `file:${path}`];
  // Unless it is given the rate, ffmpeg 7 drops or repeats frames to make 25 a second.
  const output = `-vf setpts=PTS-STARTPTS -r ${fps} -f image2pipe -c:v mjpeg -pix_fmt yuvj420p -q:v 2 -`.split(" ");
  const { child, failure } = run(ffmpeg, ["-nostdin", ...input, ...output]);
  try {
    let rest = Buffer.alloc(0);
    for await (const bytes of child.stdout) {
      rest = Buffer.concat([rest, bytes as Buffer]);
      for (let end; (end = rest.indexOf(endOfJpeg)) >= 0; rest = rest.subarray(end + endOfJpeg.length)) {
        yield rest.subarray(0, end + endOfJpeg.length);
      }
    }
    const reason = await failure;
    if (reason !== null) throw new InputError(`${path} cannot be decoded. ${reason}`);
  } finally {
    child.kill("SIGKILL");
    await failure;
  }
}
