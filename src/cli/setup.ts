import { Argument, Option } from "commander";
import type { Command } from "commander";
import { setUp, setupParts } from "../workflows/setup.js";
import type { SetupOptions, SetupPart } from "../workflows/setup.js";
import { printResult, report } from "./flags.js";

async function setupCommand(part: SetupPart, flags: SetupOptions & { json?: boolean }): Promise<void> {
  const result = await setUp(part, { ...flags, report });
  printResult(flags, result, `${part} is set up in ${result.folder}\n${result.detail}`);
}

export function addSetupCommand(program: Command): void {
  program
    .command("setup")
    .description("install an optional part in your cache, without root")
    .addArgument(new Argument("<part>", "what to install").choices(setupParts))
    .addOption(
      new Option("--build <build>", "which tensorflow (default: cuda if there is an NVIDIA GPU)").choices([
        "cuda",
        "cpu",
      ]),
    )
    .option("--json", "end with the result as JSON")
    .action(setupCommand);
}
