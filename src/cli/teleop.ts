import type { Command } from "commander";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";
import { operatorOptions, type SourceFlags, withSourceFlags } from "./source-flags.js";

export function addTeleopCommand(program: Command): void {
  withSourceFlags(withDriveFlags(program.command("teleop")), "required")
    .description("drive a robot through the gate, by hand or from another program")
    .action(async (flags: DriveFlags & SourceFlags) => {
      const { startTeleoperation } = await import("../workflows/teleoperate.js");
      const { finished } = await startTeleoperation({ ...driveOptions(flags), ...operatorOptions(flags) });
      printDriveResult(flags, await finished);
    });
}
