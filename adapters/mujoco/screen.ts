import { spawn } from "node:child_process";
import { accessSync, constants, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Frame } from "../../src/core/environment.js";
import { InputError, ReinsError, messageOf } from "../../src/core/errors.js";
import { packagePath } from "../../src/core/package.js";
import { adapterVenv, packagedFile, pythonIn, type PythonOptions } from "./venv.js";

export interface ScreenOptions extends PythonOptions {
  /** A file to write. Its extension picks the format. */
  readonly video?: string | undefined;
  /** Shows the frames in a window, in real time. */
  readonly view?: boolean | undefined;
  /** The time between frames. Null gives 30 a second. */
  readonly periodSeconds: number | null;
}

export interface Screen {
  show(frame: Frame): Promise<void>;
  /** Completes the video. Safe to call twice. */
  close(): Promise<void>;
}

const videoFormats = [".mp4", ".mkv", ".mov", ".webm", ".gif"];

export async function openScreen(options: ScreenOptions): Promise<Screen> {
  const { video, view } = options;
  const periodSeconds = options.periodSeconds ?? 1 / 30;
  if (video !== undefined) checkVideoPath(video);
  if (view && process.platform === "linux" && !(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)) {
    throw new InputError("--view needs a display, and DISPLAY is not set. Use --video FILE.mp4 instead.");
  }
  const screens: Screen[] = [];
  if (video !== undefined) screens.push(videoFile(await adapterVenv("screen", options), resolve(video), periodSeconds));
  if (view) screens.push(liveWindow(await adapterVenv("screen", options), periodSeconds));
  return {
    async show(frame) {
      await Promise.all(screens.map((screen) => screen.show(frame)));
    },
    async close() {
      await Promise.all(screens.map((screen) => screen.close()));
    },
  };
}

function checkVideoPath(path: string): void {
  if (!videoFormats.includes(extname(path).toLowerCase())) {
    throw new InputError(`${path}: a video's name must end in one of ${videoFormats.join(", ")}.`);
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw new InputError(`${path}: cannot write a video there: ${messageOf(error)}`);
  }
}

/** Written under another name first, so that a failure leaves an earlier video as it was. */
function videoFile(venv: string, path: string, periodSeconds: number): Screen {
  const ffmpeg = packagedFile(venv, "imageio_ffmpeg/binaries", /^ffmpeg/);
  const unfinished = `${path}.unfinished-${process.pid}${extname(path)}`;
  // Most players want yuv420p, which needs even sides.
  const encoding = /\.gif$/i.test(path) ? [] : ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p"];
  const pipe = framePipe(`write ${path}`, ffmpeg, ({ width, height }) => [
    ...`-v error -y -f rawvideo -pix_fmt rgb24 -s ${width}x${height} -r ${1 / periodSeconds} -i -`.split(" "),
    ...encoding,
    `file:${unfinished}`,
  ]);
  return {
    show: (frame) => pipe.show(frame),
    async close() {
      try {
        await pipe.close();
        if (existsSync(unfinished)) renameSync(unfinished, path);
      } finally {
        rmSync(unfinished, { force: true });
      }
    },
  };
}

function liveWindow(venv: string, periodSeconds: number): Screen {
  const script = packagePath("adapters", "mujoco", "view.py");
  const pipe = framePipe("show a window", pythonIn(venv), ({ width, height }) => [script, `${width}`, `${height}`]);
  let dueMs = 0;
  return {
    async show(frame) {
      if (!pipe.isOpen()) return pipe.close();
      dueMs = Math.max(dueMs + periodSeconds * 1000, performance.now());
      await sleep(Math.max(0, dueMs - performance.now()));
      await pipe.show(frame);
    },
    close: () => pipe.close(),
  };
}

/** Feeds raw frames to a program that starts at the first. If it ends well, as when a window is closed, they are dropped. */
function framePipe(job: string, command: string, argsFor: (first: Frame) => string[]): Screen & { isOpen(): boolean } {
  let started: { input: NodeJS.WritableStream; first: Frame; failure: Promise<string | null> } | undefined;
  let hasEnded = false;

  function start(first: Frame): NonNullable<typeof started> {
    // Detached, so that Ctrl-C leaves it to finish the file. It ends with its input.
    const child = spawn(command, argsFor(first), { stdio: ["pipe", "ignore", "pipe"], detached: true });
    let complaints = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaints += text));
    child.on("error", (error) => (complaints += error.message));
    child.stdin.on("error", () => {});
    const failure = new Promise<string | null>((settle) => {
      child.on("close", (status) => {
        hasEnded = true;
        settle(status === 0 ? null : complaints.trim());
      });
    });
    return { input: child.stdin, first, failure };
  }

  async function close(): Promise<void> {
    started?.input.end();
    const failure = await started?.failure;
    if (typeof failure === "string") throw new ReinsError(`Could not ${job}. ${failure}`);
  }

  async function show(frame: Frame): Promise<void> {
    const { input, first } = (started ??= start(frame));
    if (frame.width !== first.width || frame.height !== first.height) {
      throw new ReinsError(`Could not ${job}: the size of the frames changed.`);
    }
    if (await new Promise((settle) => input.write(frame.rgb, settle))) await close();
  }

  return { show, close, isOpen: () => !hasEnded };
}
