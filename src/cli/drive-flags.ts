import type { Command } from "commander";
import type { SessionResult } from "../robot/loop/session.js";
import type { DriveOptions } from "../workflows/connect.js";
import type { RecordingResult } from "../workflows/recording/recorder.js";
import { backgroundReporter } from "./background-report.js";
import { positiveNumber, printResult } from "./flags.js";
import { type PageFlags, pageOptions, withPageFlags } from "./page-flags.js";

export interface RobotFlags {
  readonly robot: string;
  readonly arm?: boolean;
  readonly faultDir?: string;
  readonly python?: string;
  readonly json?: boolean;
}

export interface DriveFlags extends RobotFlags, PageFlags {
  readonly duration?: number;
  readonly stay?: boolean;
}

export const stoppedByGateStatus = 3;

export function withRobotFlags(command: Command): Command {
  return command
    .requiredOption("--robot <file>", "the robot file")
    .option("--arm", "let a physical robot move; without this nothing is sent")
    .option("--fault-dir <folder>", "where a fault's last ten seconds are saved (default: the working folder)")
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON");
}

export function withDriveFlags(command: Command): Command {
  return withPageFlags(withRobotFlags(command))
    .option("--duration <seconds>", "end after this long", positiveNumber)
    .option("--stay", 'after a stop, hold and wait for "arm", "park" or "release" on standard input');
}

export function driveOptions({ robot, arm, python, stay, duration, faultDir, ...flags }: DriveFlags): DriveOptions {
  return {
    robot,
    arm,
    python,
    stay,
    durationSeconds: duration,
    faultFolder: faultDir,
    page: pageOptions(flags),
    report: backgroundReporter(),
  };
}

export function printDriveResult(
  flags: Pick<RobotFlags, "json">,
  result: SessionResult & { recording?: RecordingResult },
  ...moreLines: string[]
): void {
  const { ticks, missedDeadlines, latenessUs, limitsEngaged, fault, recording } = result;
  const { p50, p99, max } = latenessUs;
  const engaged = Object.entries(limitsEngaged).flatMap(([name, count]) => (count > 0 ? `${name} ${count}` : []));
  const lines = [
    `${ticks} ticks, ${missedDeadlines} missed. Lateness: median ${p50} µs, 99th percentile ${p99} µs, worst ${max} µs.`,
    `Ticks on which a limit engaged: ${engaged.join(", ") || "none"}.`,
    ...moreLines,
    ...(recording ? [`Episodes added to ${recording.folder}: ${recording.episodes}.`] : []),
    ...(recording?.droppedTicks
      ? [`${recording.droppedTicks} ticks were dropped, because the disk was too slow.`]
      : []),
    ...(recording?.error ? [`Recording failed: ${recording.error}`] : []),
  ];
  printResult(flags, result, lines.join("\n"));
  if (fault) process.exitCode = stoppedByGateStatus;
  else if (recording?.error || recording?.droppedTicks) process.exitCode = 1;
}
