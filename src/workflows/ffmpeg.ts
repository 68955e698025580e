import { spawnSync } from "node:child_process";
import { adapterVenv, packagedFile } from "../../adapters/mujoco/venv.js";
import type { Reporter } from "../core/reporter.js";

/** The system's ffmpeg if it can write H.264, or else one that is installed on first use. */
export async function findFfmpeg(report: Reporter): Promise<string> {
  const { stdout } = spawnSync("ffmpeg", ["-version"], { encoding: "utf8" });
  if (stdout?.includes("--enable-libx264")) return "ffmpeg";
  return packagedFile(await adapterVenv("screen", { report }), "imageio_ffmpeg/binaries", /^ffmpeg/);
}
