import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { InputError } from "../core/errors.js";
import type { Sheet } from "../monitor/page/content.js";
import { trainingSheet } from "../monitor/page/training-sheet.js";
import { inNaturalOrder, readRecording } from "../store/recording/folder.js";
import { RunFolder } from "../store/run-folder.js";
import { recordingSheet } from "./page/recording-sheet.js";
import { reportPath, writeSheet } from "./page/report-file.js";
import { readRun } from "./page/shown-run.js";
import { sweepSheet } from "./page/sweep-sheet.js";
import { SweepFolder } from "./sweep/folder.js";

export interface ReportOptions {
  /** Must end in `.html`, and is replaced if it exists. By default, `report.html`. */
  readonly out?: string | undefined;
}

export interface ReportResult {
  readonly file: string;
  readonly bytes: number;
}

const mostRuns = 100;

function isRun(path: string): boolean {
  return existsSync(new RunFolder(path).file("tensorboard"));
}

function namesIn(path: string): string[] {
  return statSync(path).isDirectory() ? inNaturalOrder(readdirSync(path)) : [];
}

function isRecording(path: string): boolean {
  return !isRun(path) && [path, ...namesIn(path)].some((name) => /\.mcap$/i.test(name));
}

function runsAt(path: string): string[] {
  const runs = isRun(path)
    ? [path]
    : namesIn(path)
        .map((name) => join(path, name))
        .filter(isRun);
  if (runs.length === 0) throw new InputError(`${path} is not a run's folder, a folder of runs or a recording.`);
  return runs;
}

function sheetOf(paths: readonly string[]): Sheet {
  if (paths.length === 0) throw new InputError("Expected a run's folder or a recording.");
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new InputError(`${missing} does not exist.`);
  const sweep = new SweepFolder(paths[0]);
  if (paths.length === 1 && sweep.holdsSweep) return sweepSheet(sweep);
  const recording = paths.find(isRecording);
  if (recording !== undefined) {
    if (paths.length > 1) throw new InputError(`${recording} is a recording, which needs a report of its own.`);
    return recordingSheet(readRecording(recording), basename(resolve(recording)));
  }

  const folders = [...new Set(paths.flatMap(runsAt).map((path) => resolve(path)))];
  if (folders.length > mostRuns) throw new InputError(`Expected at most ${mostRuns} runs, found ${folders.length}.`);
  const namesDiffer = new Set(folders.map((path) => basename(path))).size === folders.length;
  const runs = folders.map((path) => ({
    ...readRun(new RunFolder(path)),
    ...(!namesDiffer && { label: relative("", path) }),
  }));
  return trainingSheet(runs);
}

/** Plots a run, several runs, or one recording, as an HTML file that needs nothing else. */
export async function writeReport(
  paths: string | readonly string[],
  options: ReportOptions = {},
): Promise<ReportResult> {
  const file = reportPath(options.out ?? "report.html");
  return { file, bytes: await writeSheet(file, sheetOf([paths].flat())) };
}
