import type { Command } from "commander";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";
import { type SignalFlags, signalValues, withSignalFlags } from "./signal-flags.js";
import { operatorOptions, type SourceFlags, withSourceFlags } from "./source-flags.js";

interface RecordFlags extends DriveFlags, SourceFlags, SignalFlags {
  readonly out: string;
  readonly task?: string;
}

export function addRecordCommand(program: Command): void {
  withSignalFlags(withSourceFlags(withDriveFlags(program.command("record")), "required"))
    .description("record demonstrations, as one MCAP file for each episode")
    .requiredOption("--out <dir>", "the recording's folder; episodes are added to those that it holds")
    .option("--task <text>", "what the robot is to do, in words (default: Move and the robot's name)")
    .action(async (flags: RecordFlags) => {
      const { startRecording } = await import("../workflows/record.js");
      const { out, task } = flags;
      const options = { ...driveOptions(flags), ...operatorOptions(flags), out, task, signals: signalValues(flags) };
      printDriveResult(flags, await (await startRecording(options)).finished);
    });
}
