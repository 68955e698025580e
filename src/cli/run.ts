import { type Command, InvalidArgumentError } from "commander";
import type { SignalValues } from "../robot/loop/task-signals.js";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";
import { positiveNumber, wholeNumber } from "./flags.js";

interface RunFlags extends DriveFlags {
  readonly goal?: number[];
  readonly signal?: SignalValues;
  readonly signalTimeout?: number;
  readonly randomGoals?: number;
  readonly seed: number;
  readonly task?: string;
  readonly allowTighterLimits?: boolean;
}

function numbers(text: string): number[] {
  const values = text
    .replace(/^\s*\[|\]\s*$/g, "")
    .split(",")
    .map((part) => (part.trim() === "" ? NaN : Number(part)));
  if (values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError("Expected numbers with commas between them, such as 0.2,0,0.15.");
}

function namedNumbers(text: string, earlier: SignalValues = {}): SignalValues {
  const [, name, values] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected NAME=NUMBERS, such as cube=0.2,0,0.01.");
  return { ...earlier, [name]: numbers(values) };
}

export function addRunCommand(program: Command): void {
  withDriveFlags(program.command("run"))
    .description("run a policy on a robot, real or simulated, behind the gate")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .option("--goal <numbers>", "a fixed goal, such as 0.2,0,0.15; else goals are read from standard input", numbers)
    .option("--signal <name=numbers>", "a fixed value for another outside signal; may be repeated", namedNumbers)
    .option(
      "--signal-timeout <seconds>",
      "stop when a signal, other than the goal, is older (default: 0.5)",
      positiveNumber,
    )
    .option("--random-goals <n>", "try this many goals drawn by the task, report success, and end", wholeNumber(1))
    .option("--seed <n>", "for the goals that are drawn", wholeNumber(0), 0)
    .option("--task <file>", "the task's module, if it was written as one")
    .option("--allow-tighter-limits", "accept a robot file whose limits are tighter than those trained with")
    .action(async (policy: string, flags: RunFlags) => {
      const { startRun } = await import("../workflows/run.js");
      const { finished } = await startRun(policy, {
        ...driveOptions(flags),
        input: process.stdin,
        signals: { ...flags.signal, ...(flags.goal && { goal: flags.goal }) },
        signalTimeoutSeconds: flags.signalTimeout,
        randomGoals: flags.randomGoals,
        seed: flags.seed,
        taskFile: flags.task,
        allowTighterLimits: flags.allowTighterLimits,
      });
      const result = await finished;
      const { goals = 0, successRate } = result;
      const score = successRate === undefined ? [] : [`Met ${Math.round(successRate * goals)} of ${goals} goals.`];
      printDriveResult(flags, result, ...score);
    });
}
