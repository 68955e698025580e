import { type Command, Option } from "commander";
import { InputError } from "../core/errors.js";
import type { EvaluateOptions } from "../workflows/evaluate.js";
import { printResult, repeated, report, wholeNumber } from "./flags.js";

interface Flags extends EvaluateOptions {
  readonly task?: string;
  readonly sweep?: string[];
  readonly out?: string;
  readonly json?: boolean;
}

export function addEvalCommand(program: Command): void {
  program
    .command("eval")
    .description("score a policy in simulation")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .option("--env <id>", "a Gymnasium id or a served ws:// address (default: the environment that it was trained in)")
    .option(
      "--episodes <n>",
      "how many episodes (default: 10, or 48 at each value of a sweep)",
      wholeNumber(1, 1_000_000),
    )
    .option("--seed <n>", "the first episode's seed", wholeNumber(0), 0)
    .option("--video <file>", "write a video, such as out.mp4")
    .option("--view", "watch in a window")
    .addOption(
      new Option(
        "--sweep <what>",
        'plot success against delay, payload, noise or all; or "delay=0,50 ms"; may be repeated',
      )
        .argParser<string[]>(repeated)
        .conflicts(["env", "video", "view"]),
    )
    .option("--out <file>", "the sweep's page (default: sweep.html)")
    .option("--task <file>", "the task's module, if it was written as one")
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON")
    .action(async (policy: string, flags: Flags) => {
      if (flags.sweep) {
        const { evaluateTolerance } = await import("../workflows/tolerance.js");
        const result = await evaluateTolerance(policy, { ...flags, sweep: flags.sweep, taskFile: flags.task, report });
        return printResult(flags, result, `Report: ${result.file}`);
      }
      if (flags.out !== undefined) throw new InputError("--out is for the page of a --sweep.");
      const { describeEvaluation, evaluate } = await import("../workflows/evaluate.js");
      const result = await evaluate(policy, { ...flags, taskFile: flags.task, report });
      printResult(flags, result, `Mean ${describeEvaluation(result)}`);
    });
}
