import { createInterface } from "node:readline";
import type { Command } from "commander";
import { InputError } from "../core/errors.js";
import { printResult, report } from "./flags.js";
import { addPolicyImportFlags, namesPolicy, type PolicyImportFlags, runPolicyImport } from "./import-policy.js";

interface ImportFlags extends PolicyImportFlags {
  readonly out?: string;
  readonly units?: string;
  readonly calibration?: string;
  readonly robot?: string;
  readonly task?: string;
  readonly topic?: string;
  readonly commandTopic?: string;
  readonly json?: boolean;
}

export function addImportCommand(program: Command): void {
  const command = program
    .command("import")
    .description("turn another tool's policy into a policy file, or its dataset into a recording")
    .argument(
      "<path>",
      "a Stable-Baselines3 zip, an ONNX model, a LeRobot dataset's folder, or a ROS 2 bag in MCAP format",
    )
    .option("--out <path>", "where to write the result")
    .option("--units <units>", "a dataset's units: rad, deg, percent, m or mm, then any exceptions, as in deg,slide=mm")
    .option("--calibration <file>", "the LeRobot calibration that a dataset in percent was recorded with")
    .option("--robot <file>", "a robot file, for the names and travel of a dataset's joints")
    .option("--task <text>", "what the robot does in a dataset's episodes")
    .option("--topic <name>", "a bag's JointState topic with the measurements (default: /joint_states)")
    .option("--command-topic <name>", "a bag's JointState topic with the commands")
    .option("--json", "end with the result as JSON")
    .action(async (path: string, flags: ImportFlags) => {
      await (namesPolicy(path, flags) ? runPolicyImport : runDatasetImport)(path, flags);
    });
  addPolicyImportFlags(command);
}

async function runDatasetImport(path: string, flags: ImportFlags): Promise<void> {
  const { out } = flags;
  if (out === undefined) throw new InputError("Say which folder the recording goes in, with --out.");
  const { describeDatasetImport, importDataset } = await import("../workflows/import-dataset.js");
  const ask = process.stdin.isTTY && process.stderr.isTTY ? askAtTerminal : undefined;
  const result = await importDataset(path, { ...flags, out, ask, report });
  printResult(flags, result, describeDatasetImport(result));
}

async function askAtTerminal(question: string): Promise<string> {
  report(question);
  const input = createInterface({ input: process.stdin });
  const { done, value } = await input[Symbol.asyncIterator]().next();
  input.close();
  if (done) throw new InputError("The input ended before an answer, so nothing was imported.");
  return value;
}
