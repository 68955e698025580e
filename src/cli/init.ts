import type { Command } from "commander";
import { printResult, report } from "./flags.js";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a robot file and a first experiment for your own robot")
    .argument("[files...]", "its MJCF or URDF model, and any joint_limits.yaml from MoveIt or ros2_control")
    .option("--out <dir>", "where to write robot.yaml and experiment.yaml", ".")
    .option("--json", "end with the result as JSON")
    .action(async (files: string[], flags: { out: string; json?: boolean }) => {
      const { describeInit, initRobot } = await import("../workflows/init.js");
      const result = await initRobot(files, { out: flags.out, report });
      printResult(flags, result, describeInit(result));
    });
}
