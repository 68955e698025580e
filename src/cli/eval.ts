import type { Command } from "commander";
import type { EvaluateOptions } from "../workflows/evaluate.js";
import { printResult, report, wholeNumber } from "./flags.js";

export function addEvalCommand(program: Command): void {
  program
    .command("eval")
    .description("score a policy in simulation")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .option("--env <id>", "a Gymnasium id or a served ws:// address (default: the environment that it was trained in)")
    .option("--episodes <n>", "how many episodes", wholeNumber(1, 1_000_000), 10)
    .option("--seed <n>", "the first episode's seed", wholeNumber(0), 0)
    .option("--video <file>", "write a video, such as out.mp4")
    .option("--view", "watch in a window")
    .option("--task <file>", "the task's module, if it was written as one")
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON")
    .action(async (policy: string, flags: EvaluateOptions & { task?: string; json?: boolean }) => {
      const { describeEvaluation, evaluate } = await import("../workflows/evaluate.js");
      const result = await evaluate(policy, { ...flags, taskFile: flags.task, report });
      printResult(flags, result, `Mean ${describeEvaluation(result)}`);
    });
}
