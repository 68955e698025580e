import type { Command } from "commander";
import { printResult } from "./flags.js";

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("plot a run, several runs or a recording, as one HTML file")
    .argument("<paths...>", "run folders, a folder of runs, one sweep or one recording")
    .option("--out <file>", "the file to write (default: report.html)")
    .option("--json", "end with the result as JSON")
    .action(async (paths: string[], flags: { out?: string; json?: boolean }) => {
      const { writeReport } = await import("../workflows/report.js");
      const result = await writeReport(paths, flags);
      printResult(flags, result, `Report: ${result.file}`);
    });
}
