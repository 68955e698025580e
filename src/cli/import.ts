import type { Command } from "commander";
import { InputError } from "../core/errors.js";

interface ImportFlags {
  readonly out?: string;
  readonly json?: boolean;
}

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("turn a LeRobot dataset or a ROS 2 bag into a recording")
    .argument("<path>", "a LeRobot dataset's folder, or a ROS 2 bag in MCAP format")
    .option("--out <path>", "where to write the result")
    .option("--json", "end with the result as JSON")
    .action(async (path: string, flags: ImportFlags) => {
      await runDatasetImport(path, flags);
    });
}

async function runDatasetImport(path: string, _flags: ImportFlags): Promise<void> {
  throw new InputError(`${path} cannot be imported.`);
}
