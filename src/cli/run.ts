import type { Command } from "commander";
import { describeExcursion } from "../robot/loop/range-watch.js";
import { type DriveFlags, driveOptions, printDriveResult, withDriveFlags } from "./drive-flags.js";
import { positiveNumber, wholeNumber } from "./flags.js";
import { type SignalFlags, signalValues, withSignalFlags } from "./signal-flags.js";

interface RunFlags extends DriveFlags, SignalFlags {
  readonly record?: string;
  readonly signalTimeout?: number;
  readonly randomGoals?: number;
  readonly seed: number;
  readonly task?: string;
  readonly allowTighterLimits?: boolean;
}

export function addRunCommand(program: Command): void {
  withSignalFlags(withDriveFlags(program.command("run")))
    .description("run a policy on a robot, real or simulated, behind the gate")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .option("--record <dir>", "add each episode to this recording")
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
        signals: signalValues(flags),
        record: flags.record,
        signalTimeoutSeconds: flags.signalTimeout,
        randomGoals: flags.randomGoals,
        seed: flags.seed,
        taskFile: flags.task,
        allowTighterLimits: flags.allowTighterLimits,
      });
      const result = await finished;
      const { goals = 0, successRate } = result;
      const score = successRate === undefined ? [] : [`Met ${Math.round(successRate * goals)} of ${goals} goals.`];
      const strays =
        result.outOfRange?.map((it) => `Out of range on ${it.ticks} ticks: ${describeExcursion(it)}.`) ?? [];
      printDriveResult(flags, result, ...score, ...strays);
    });
}
