import type { Command } from "commander";
import type { BundleOptions } from "../workflows/bundle.js";
import { printResult, report } from "./flags.js";

export function addBundleCommand(program: Command): void {
  program
    .command("bundle")
    .description("pack a policy, its robot file and the runtime into a folder that needs only Node")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .requiredOption("--robot <file>", "the robot file")
    .option("--out <folder>", "a new folder", "bundle")
    .option("--task <file>", "the task's module, if it was written as one")
    .option("--allow-tighter-limits", "accept a robot file whose limits are tighter than those trained with")
    .option("--json", "end with the result as JSON")
    .action(async (policy: string, flags: BundleOptions & { task?: string; json?: boolean }) => {
      const { bundle } = await import("../workflows/bundle.js");
      const result = await bundle(policy, { ...flags, taskFile: flags.task, report });
      const size = `${(result.bytes / 1e6).toFixed(1)} MB`;
      printResult(flags, result, `Wrote ${result.folder} (${size}). Copy it over, and start it with \`node run.js\`.`);
    });
}
