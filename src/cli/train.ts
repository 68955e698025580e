import { Option } from "commander";
import type { Command } from "commander";
import { InputError } from "../core/errors.js";
import { algorithmNames } from "../learn/algorithms.js";
import { Progress } from "../monitor/progress.js";
import type { TrainOptions } from "../workflows/train.js";
import { printResult, repeated, report, wholeNumber } from "./flags.js";
import { pageOptions, withPageFlags } from "./page-flags.js";
import { stopOnSignals } from "./stop-signals.js";
import { robotTrainingFlag, type RobotTrainingFlags, trainOnRobot, withRobotTrainingFlags } from "./train-on-robot.js";

interface Flags extends Omit<TrainOptions, "signal">, RobotTrainingFlags {
  readonly resume?: string;
  readonly json?: boolean;
}

async function trainCommand(experiment: string | undefined, flags: Flags): Promise<void> {
  if ((experiment === undefined) === (flags.resume === undefined)) {
    throw new InputError("Give either an experiment file or Gymnasium id, or --resume DIR.");
  }
  if (flags.robot !== undefined || flags.arm) return trainOnRobot(experiment, flags);
  const misplaced = robotTrainingFlag(flags);
  if (misplaced) throw new InputError(`--${misplaced} is for training on a robot. Add --robot FILE.`);
  const { train, resume } = await import("../workflows/train.js");
  let progress: Progress | undefined;
  const print = (line: string): void => (progress?.print ?? report)(line);
  const stop = stopOnSignals(() =>
    print("Saving a checkpoint. Press Ctrl-C again to stop at once and keep the one before."),
  );

  const options: TrainOptions = {
    ...flags,
    page: pageOptions(flags),
    signal: stop.signal,
    report: print,
    onProgress({ steps, totalSteps, meanReturn }) {
      // Until training begins there is nothing to save, and a signal ends the process as usual.
      if (!progress) stop.listen();
      progress ??= new Progress({ totalSteps, firstStep: steps });
      progress.update(steps, meanReturn);
    },
  };
  const running = flags.resume === undefined ? train(experiment!, options) : resume(flags.resume, options);
  const result = await running.finally(() => {
    progress?.close();
    stop.close();
  });
  const done = `${result.steps} steps and ${result.updates} updates, in ${result.seconds.toFixed(1)} s.`;
  const next = result.interrupted ? `Stopped early. To go on: reins train --resume ${result.folder}\n` : "";
  printResult(flags, result, `${done}\n${next}Policy: ${result.policy}`);
}

export function addTrainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a policy, in simulation or on a robot")
    .argument(
      "[experiment]",
      "an experiment file, a Gymnasium id such as HalfCheetah-v5 or my_module:MyEnv, or a served ws:// address",
    )
    .option("--steps <n>", "total steps, over all copies", wholeNumber(0))
    .option("--seed <n>", "seed for everything random", wholeNumber(0))
    .option("--out <dir>", "the run's folder (default: a new one under runs/)")
    .addOption(
      new Option("--algorithm <name>", "how to learn (default: sac)").choices(algorithmNames).conflicts("robot"),
    )
    .option("--preset <name>", "fast (default), sample-efficient, or plain for textbook SAC")
    .option("--set <key=value>", "override a setting, such as sac.batchSize=512; may be repeated", repeated)
    .option("--demos <path>", "a recording, from which half of each batch is drawn")
    .addOption(
      new Option("--demo-rewards <from>", "where its rewards come from (default: task)").choices(["task", "marks"]),
    )
    .addOption(
      new Option("--resume <dir>", "go on from a run's checkpoint").conflicts([
        "seed",
        "out",
        "algorithm",
        "preset",
        "set",
        "from",
        "demos",
        "demoRewards",
      ]),
    )
    .addOption(new Option("--device <device>", "where to learn").choices(["auto", "cpu", "gpu"]).default("auto"))
    .addOption(new Option("--engine <engine>", "what to learn with").choices(["cpu", "tensorflow", "webgpu"]))
    .option("--threads <n>", "most threads for the cpu engine (default: one a core, up to 8)", wholeNumber(1, 256))
    .addOption(
      new Option("--processes <n>", "simulator processes (default: from the cores and the copies)")
        .argParser(wholeNumber(1, 4096))
        .conflicts("robot"),
    )
    .addOption(new Option("--ray <address>", "simulate on the Ray cluster at HOST:PORT").conflicts("robot"))
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON")
    .action(trainCommand);
  withRobotTrainingFlags(withPageFlags(command));
}
