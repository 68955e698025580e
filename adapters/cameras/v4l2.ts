import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Camera, CameraListener } from "../../src/core/camera.js";

export interface V4l2Settings {
  readonly device: string;
  readonly size?: readonly [width: number, height: number] | undefined;
  readonly rate?: number | undefined;
  /** As the camera sends it, such as "mjpeg" or "yuyv422". */
  readonly format?: string | undefined;
}

const microseconds = 1_000_000;

/** Before 5.1 ffmpeg knows only the old name of this option, and from 9 only the new. */
function frameTimingOption(): string {
  const { stdout } = spawnSync("ffmpeg", ["-version"], { encoding: "utf8" });
  return /^ffmpeg version n?([0-4]\.|5\.0)/.test(stdout) ? "-vsync" : "-fps_mode";
}

function ffmpegArguments({ device, size, rate, format }: V4l2Settings): string[] {
  const option = (name: string, value?: string | number): string[] => (value === undefined ? [] : [name, `${value}`]);
  return [
    ["-nostdin", "-loglevel", "error", "-f", "v4l2", "-timestamps", "abs"],
    [option("-video_size", size?.join("x")), option("-framerate", rate), option("-input_format", format)],
    // The kernel's stamp for each frame is kept, and no frame is doubled or dropped to even out the rate.
    ["-i", device, "-map", "0:v", "-copyts", frameTimingOption(), "passthrough", "-enc_time_base", `1:${microseconds}`],
    ["-c:v", "mjpeg", "-q:v", "3", "-pix_fmt", "yuvj420p", "-threads", "1"],
    // One output has the JPEGs end to end, and the other a line for each with its time and size.
    ["-f", "tee", "[f=framecrc:flush_packets=1]pipe\\:3|[f=image2pipe:flush_packets=1]pipe\\:1"],
  ].flat(2);
}

/** A Video4Linux camera, such as a USB webcam, read through ffmpeg. */
export function openV4l2Camera(settings: V4l2Settings, listener: CameraListener): Camera {
  // In a process group of its own, the terminal's Ctrl-C does not reach it. It ends when its output closes.
  const child = spawn("ffmpeg", ffmpegArguments(settings), {
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    detached: true,
  });
  const [, jpegs, errors, index] = child.stdio as Readable[];
  const announced: { seconds: number; size: number }[] = [];
  let lastWords = "";
  let isClosing = false;

  function deliver(): void {
    for (let data: Buffer | null; announced.length > 0 && (data = jpegs.read(announced[0].size));) {
      const { seconds, size } = announced.shift()!;
      if (data.length === size) listener.picture({ seconds, format: "jpeg", data });
    }
  }

  jpegs.on("readable", deliver);
  createInterface({ input: index }).on("line", (line) => {
    const [, , time, , size] = line.split(",").map(Number);
    if (!line.startsWith("#") && size > 0) announced.push({ seconds: time / microseconds, size });
    deliver();
  });
  createInterface({ input: errors }).on("line", (line) => (lastWords = line));

  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) =>
      resolve(`ffmpeg cannot be run (${error.message}). Install it: sudo apt install ffmpeg`),
    );
    child.on("exit", () => (errors.readableEnded ? resolve(lastWords) : errors.on("end", () => resolve(lastWords))));
  }).then((reason) => {
    jpegs.destroy();
    if (!isClosing) listener.failed(reason || `${settings.device} stopped sending`);
  });
  return {
    close() {
      isClosing = true;
      child.kill("SIGKILL");
      return ended;
    },
  };
}
