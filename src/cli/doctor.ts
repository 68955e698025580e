import { type Command, Option } from "commander";
import { InputError } from "../core/errors.js";
import { withInstructions } from "./ask.js";
import { printResult, report, wholeNumber } from "./flags.js";

interface DoctorFlags {
  readonly robot?: string;
  readonly port?: string;
  readonly baud?: number;
  readonly joints?: boolean;
  readonly arm?: boolean;
  readonly json?: boolean;
}

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check a robot's connection and health, and say how to mend each problem; alone, list the ports")
    .option("--robot <file>", "the robot to check")
    .option("--joints", "also check each servo's id and sign, as you move its joint by hand")
    .option("--arm", "for ROS: also move slowly, to measure the command timeout that the robot file claims")
    .addOption(new Option("--port <path>", "scan this port for servos, at every id and baud rate").conflicts("robot"))
    .addOption(new Option("--baud <rate>", "scan at this rate only").argParser(wholeNumber(1)).conflicts("robot"))
    .option("--json", "end with the result as JSON")
    .action(async (flags: DoctorFlags) => {
      if (flags.joints && flags.robot === undefined) throw new InputError("--joints needs --robot.");
      const { diagnose } = await import("../workflows/doctor.js");
      const { facts, problems, details } = await (flags.joints
        ? withInstructions((ask) => diagnose({ ...flags, ask, report }))
        : diagnose({ ...flags, report }));
      const verdict = problems.length === 0 ? ["No problems found."] : problems.map((problem) => `Problem: ${problem}`);
      printResult(flags, { ...details, facts, problems }, [...facts, ...verdict].join("\n"));
      if (problems.length > 0) process.exitCode = 1;
    });
}
