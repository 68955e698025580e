import { Option, type Command } from "commander";
import { InputError } from "../core/errors.js";
import { aligned } from "../monitor/columns.js";
import type { SweepOptions } from "../workflows/sweep/sweep.js";
import { printResult, repeated, report, wholeNumber } from "./flags.js";
import { stopOnSignals } from "./stop-signals.js";

interface Flags extends SweepOptions {
  readonly resume?: string;
  readonly json?: boolean;
}

async function sweepCommand(experiment: string | undefined, flags: Flags): Promise<void> {
  if ((experiment === undefined) === (flags.resume === undefined)) {
    throw new InputError("Give either an experiment file or Gymnasium id, or --resume DIR.");
  }
  const { sweep, resumeSweep } = await import("../workflows/sweep/sweep.js");
  const { rankingTable } = await import("../workflows/sweep/ranking.js");
  const stop = stopOnSignals(() => report("Stopping the runs. Press Ctrl-C again to stop at once."));
  const options = { ...flags, signal: stop.signal, report };
  stop.listen();
  const running = flags.resume === undefined ? sweep(experiment!, options) : resumeSweep(flags.resume, options);
  const result = await running.finally(stop.close);
  const next = result.interrupted ? [`Stopped early. To go on: reins sweep --resume ${result.folder}`] : [];
  printResult(flags, result, [...aligned(rankingTable(result.trials)), ...next, `Report: ${result.report}`].join("\n"));
  if (result.trials.some(({ failures }) => failures > 0)) process.exitCode = 1;
}

export function addSweepCommand(program: Command): void {
  const fixedAtStart = ["vary", "set", "preset", "steps", "seed", "episodes", "out"];
  program
    .command("sweep")
    .description("train several seeds and settings, and compare them")
    .argument("[experiment]", "an experiment file or a Gymnasium id")
    .option("--seeds <n>", "seeds for each trial (default: 5)", wholeNumber(1))
    .option(
      "--vary <key=values>",
      "a list, as sac.nStep=1,3,5, or a range, as sac.learningRate=1e-4..3e-3; may be repeated",
      repeated,
    )
    .option(
      "--trials <n>",
      "how many trials Optuna chooses (default: 20 with a range; lists alone make a grid)",
      wholeNumber(1),
    )
    .option("--steps <n>", "steps of each run", wholeNumber(0))
    .option("--seed <n>", "the first seed", wholeNumber(0))
    .option("--preset <name>", "fast (default), or plain for textbook SAC")
    .option("--set <key=value>", "override a setting in every trial; may be repeated", repeated)
    .option("--episodes <n>", "episodes that score each run (default: 20)", wholeNumber(1))
    .option("--out <dir>", "the sweep's folder (default: a new one under runs/)")
    .addOption(new Option("--resume <dir>", "go on with a sweep").conflicts(fixedAtStart))
    .option("--jobs <n>", "runs at a time (default: one a core)", wholeNumber(1))
    .option("--ray <address>", "run on the Ray cluster at HOST:PORT")
    .addOption(new Option("--device <device>", "where to learn").choices(["auto", "cpu", "gpu"]).default("auto"))
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "end with the result as JSON")
    .action(sweepCommand);
}
