import { type Command, Option } from "commander";
import type { Identified } from "../workflows/identify.js";
import { type DriveFlags, driveOptions, printDriveResult, withRobotFlags } from "./drive-flags.js";
import { positiveNumber, printResult, report } from "./flags.js";
import { withPageFlags } from "./page-flags.js";

interface Flags extends DriveFlags {
  readonly out: string;
  readonly recording?: string;
  readonly experiment?: string;
  readonly joints?: string[];
  readonly scale?: number;
}

export function addIdentifyCommand(program: Command): void {
  withPageFlags(withRobotFlags(program.command("identify")))
    .description("measure a robot's delay and response with small moves, and write an experiment around the fit")
    .requiredOption("--out <dir>", "the folder for the fit, its experiment and its plots")
    .addOption(
      new Option("--recording <path>", "fit this recording, and move nothing").conflicts([
        "arm",
        "duration",
        "scale",
        "ui",
      ]),
    )
    .option("--experiment <file>", "the experiment to give the fitted ranges to (default: a first task)")
    .option("--joints <names>", "which joints, with commas between (default: all but grippers)", (text) =>
      text.split(",").map((name) => name.trim()),
    )
    .option("--duration <seconds>", "how long to move (default: 20)", positiveNumber)
    .option("--scale <factor>", "multiplies the moves, which go 0.1 rad or 1 cm either way", positiveNumber)
    .action(async (flags: Flags) => {
      const { describeFit, identifyRecording, startIdentification } = await import("../workflows/identify.js");
      if (flags.recording !== undefined) {
        const fit = await identifyRecording(flags.recording, { ...flags, report });
        return printResult(flags, fit, describeFit(fit));
      }
      const { out, experiment, joints, scale } = flags;
      const result = await (
        await startIdentification({ ...driveOptions(flags), out, experiment, joints, scale })
      ).finished;
      const unfitted = result.sent
        ? "Nothing was fitted, since the moves were cut short."
        : "Nothing was fitted. Add --arm to move.";
      printDriveResult(flags, result, result.experiment === undefined ? unfitted : describeFit(result as Identified));
    });
}
