import { type Command, Option } from "commander";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";

export function addTeleopCommand(program: Command): void {
  const source = new Option("--source <name>", "stdin: one JSON object a line, from joint name to target in SI units");
  withDriveFlags(program.command("teleop"))
    .description("drive a robot through the gate from another program")
    .addOption(source.choices(["stdin"]).makeOptionMandatory())
    .action(async (flags: DriveFlags) => {
      const { startTeleoperation } = await import("../workflows/teleoperate.js");
      const { finished } = await startTeleoperation({ ...driveOptions(flags), input: process.stdin });
      printDriveResult(flags, await finished);
    });
}
