import type { Command } from "commander";
import { InputError } from "../core/errors.js";
import { printResult, report } from "./flags.js";

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a robot file and a first experiment for your own robot")
    .argument("[files...]", "its MJCF or URDF model, and any joint_limits.yaml from MoveIt or ros2_control")
    .option("--out <dir>", "where to write robot.yaml and experiment.yaml", ".")
    .option("--ros <url>", "read the controllers and the robot description from a running rosbridge")
    .option("--namespace <name>", "with --ros, the robot to pick where there are several")
    .option("--json", "end with the result as JSON")
    .action(async (files: string[], flags: { out: string; ros?: string; namespace?: string; json?: boolean }) => {
      const { describeInit, initRobot } = await import("../workflows/init.js");
      const { initRosRobot } = await import("../workflows/ros-init.js");
      const { out, ros, namespace } = flags;
      if (namespace !== undefined && ros === undefined) throw new InputError("--namespace needs --ros.");
      const result = await (ros === undefined
        ? initRobot(files, { out, report })
        : initRosRobot(ros, { files, namespace, out, report }));
      printResult(flags, result, describeInit(result));
    });
}
