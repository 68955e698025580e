import type { Command } from "commander";
import { driveOptions, type RobotFlags, stoppedByGateStatus, withRobotFlags } from "./drive-flags.js";
import { printResult } from "./flags.js";

export function addReleaseCommand(program: Command): void {
  withRobotFlags(program.command("release"))
    .description("turn a robot's output off; an arm that is not parked or supported falls")
    .option("--park", "first move slowly to the robot file's park pose (needs --arm)")
    .action(async (flags: RobotFlags & { park?: boolean }) => {
      const { releaseRobot } = await import("../workflows/release.js");
      const result = await releaseRobot({ ...driveOptions(flags), park: flags.park });
      printResult(flags, result, result.released ? "Output is off." : "Not released, since it could not be parked.");
      if (result.fault) process.exitCode = stoppedByGateStatus;
    });
}
