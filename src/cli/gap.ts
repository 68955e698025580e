import type { Command } from "commander";
import type { GapOptions } from "../workflows/gap.js";
import { printResult, report } from "./flags.js";

export function addGapCommand(program: Command): void {
  program
    .command("gap")
    .description("plot a recording beside its simulation, and name a wrong sign, order, unit, offset or delay")
    .argument("<recording>", "a recording's folder, or one episode's file")
    .requiredOption("--robot <file>", "the robot file; nothing is moved")
    .option("--out <file>", "the file to write (default: gap.html)")
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON")
    .action(async (recording: string, flags: GapOptions & { json?: boolean }) => {
      const { describeGap, reportGap } = await import("../workflows/gap.js");
      const result = await reportGap(recording, { ...flags, report });
      printResult(flags, result, describeGap(result));
    });
}
