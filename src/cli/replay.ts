import type { Command } from "commander";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";
import { wholeNumber } from "./flags.js";

export function addReplayCommand(program: Command): void {
  withDriveFlags(program.command("replay"))
    .description("play a recorded episode through the gate, and report how closely the robot follows it")
    .argument("<recording>", "a recording's folder, or one episode's file")
    .option("--episode <n>", "which episode of the folder, counted from 0 (default: 0)", wholeNumber(0))
    .action(async (recording: string, flags: DriveFlags & { episode?: number }) => {
      const { startReplay } = await import("../workflows/replay.js");
      const options = { ...driveOptions(flags), input: process.stdin, episode: flags.episode };
      const result = await (await startReplay(recording, options)).finished;
      const errors = result.trackingError.map(({ joint, unit, rms, max }) =>
        rms === null
          ? `  ${joint}: not measured`
          : `  ${joint}: ${rms.toFixed(4)} ${unit}, at worst ${max?.toFixed(4)}`,
      );
      const heading = errors.length > 0 ? ["Root mean square distance from the recorded motion:"] : [];
      printDriveResult(flags, result, ...heading, ...errors);
    });
}
