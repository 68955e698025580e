import { type Command, Option } from "commander";
import { printResult, report, wholeNumber } from "./flags.js";

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write a recording as a LeRobot dataset")
    .argument("<recording>", "a recording's folder")
    .addOption(new Option("--format <name>", "the dataset's format").choices(["lerobot"]).default("lerobot"))
    .requiredOption("--out <dir>", "a new folder for the dataset")
    .option("--fps <n>", "frames a second (default: the robot's rate)", wholeNumber(1, 10_000))
    .option("--json", "end with the result as JSON")
    .action(async (recording: string, flags: { out: string; format: "lerobot"; fps?: number; json?: boolean }) => {
      const { describeExport, exportRecording } = await import("../workflows/export-dataset.js");
      const result = await exportRecording(recording, { ...flags, report });
      printResult(flags, result, describeExport(result));
    });
}
