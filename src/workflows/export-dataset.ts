import { mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf, ReinsError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import type { ExportedDataset } from "../store/datasets/lerobot-export.js";

export interface ExportOptions {
  /** A new or empty folder. */
  readonly out: string;
  readonly format?: "lerobot" | undefined;
  /** Frames a second. By default the robot's rate, or 30 if there is video and that rate is above 60. */
  readonly fps?: number | undefined;
  readonly report?: Reporter | undefined;
}

export interface ExportResult extends ExportedDataset {
  readonly out: string;
}

const staging = ".unfinished-export";

/** Writes a recording as a LeRobotDataset v3.0. The dataset appears only once it is whole. */
export async function exportRecording(recording: string, options: ExportOptions): Promise<ExportResult> {
  const { format = "lerobot", fps, report = () => {} } = options;
  if (format !== "lerobot") throw new InputError(`There is no format "${String(format)}". Expected "lerobot".`);
  if (fps !== undefined && !(Number.isInteger(fps) && fps >= 1 && fps <= 10_000)) {
    throw new InputError(`fps is ${fps}. Expected a whole number from 1 to 10000.`);
  }
  const { readRecording } = await import("../store/recording/folder.js");
  const { writeLeRobotDataset } = await import("../store/datasets/lerobot-export.js");
  const { findFfmpeg } = await import("./ffmpeg.js");
  const episodes = readRecording(recording);
  const out = resolve(options.out);
  const root = join(out, staging);
  const made = prepare(out, root);
  try {
    const dataset = await writeLeRobotDataset(episodes, root, { fps, report, ffmpeg: () => findFfmpeg(report) });
    // The metadata goes last, since it is what makes a folder a dataset.
    for (const name of readdirSync(root).sort((a, b) => Number(a === "meta") - Number(b === "meta"))) {
      renameSync(join(root, name), join(out, name));
    }
    return { out, ...dataset };
  } catch (error) {
    if (made) rmSync(out, { recursive: true, force: true });
    const isSystemError = error instanceof Error && "syscall" in error;
    throw isSystemError ? new ReinsError(`Could not export to ${out}: ${error.message}`) : error;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Returns whether `out` is new. */
function prepare(out: string, root: string): boolean {
  try {
    const made = mkdirSync(out, { recursive: true }) !== undefined;
    if (readdirSync(out).some((name) => name !== staging)) throw new Error("it is not empty. Use a new folder.");
    rmSync(root, { recursive: true, force: true });
    mkdirSync(root);
    return made;
  } catch (error) {
    throw new InputError(`Cannot export to ${out}: ${messageOf(error)}`);
  }
}

export function describeExport({ out, episodes, frames, fps, cameras, cut }: ExportResult): string {
  const video = cameras.length > 0 ? `, with video from ${cameras.join(", ")}` : "";
  const marked = cut > 0 ? ` Cut short, and marked so in meta/reins.json: ${cut}.` : "";
  return `Exported to ${out}. Episodes: ${episodes}, frames: ${frames} at ${fps} a second${video}.${marked}`;
}
