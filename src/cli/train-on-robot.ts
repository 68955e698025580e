import type { Command } from "commander";
import type { TrainOptions } from "../workflows/train.js";
import { type DriveFlags, driveOptions, printDriveResult } from "./drive-flags.js";
import { positiveNumber } from "./flags.js";
import { type SignalFlags, signalValues, withSignalFlags } from "./signal-flags.js";
import { operatorOptions, type SourceFlags, withSourceFlags } from "./source-flags.js";

export interface RobotTrainingFlags extends Partial<DriveFlags>, SourceFlags, SignalFlags {
  readonly from?: string;
  readonly task?: string;
  readonly signalTimeout?: number;
}

const flagNames = [
  "robot",
  "arm",
  "from",
  "source",
  "leader",
  "gamepad",
  "tip",
  "stay",
  "goal",
  "signal",
  "duration",
] as const;

export function withRobotTrainingFlags(command: Command): Command {
  command
    .optionsGroup("On a robot, in real time:")
    .option("--robot <file>", "train on this robot (default with --arm: the experiment's own robot file)")
    .option("--arm", "let a physical robot move")
    .option("--from <dir>", "start from the networks of this run")
    .option("--duration <seconds>", "end after this long", positiveNumber)
    .option("--stay", "after a stop, hold and wait to be armed again")
    .option("--signal-timeout <seconds>", "stop when a signal, other than the goal, is older", positiveNumber)
    .option("--fault-dir <folder>", "where a fault's last ten seconds are saved (default: the working folder)");
  return withSignalFlags(withSourceFlags(command, "optional"));
}

/** The first flag given that only training on a robot takes. */
export function robotTrainingFlag(flags: RobotTrainingFlags): string | undefined {
  return flagNames.find((name) => flags[name] !== undefined);
}

export async function trainOnRobot(
  experiment: string | undefined,
  flags: RobotTrainingFlags & Omit<TrainOptions, "signal"> & { readonly resume?: string },
): Promise<void> {
  const { resumeRobotTraining, startRobotTraining } = await import("../workflows/train-on-robot.js");
  const options = {
    ...flags,
    ...driveOptions(flags as DriveFlags),
    ...operatorOptions(flags),
    signals: signalValues(flags),
    signalTimeoutSeconds: flags.signalTimeout,
    taskFile: flags.task,
  };
  const training = await (flags.resume === undefined
    ? startRobotTraining(experiment!, options)
    : resumeRobotTraining(flags.resume, options));
  const result = await training.finished;
  const { steps, takeOverSteps, updates, seconds, interrupted, folder, policy } = result;
  printDriveResult(
    flags,
    result,
    `${steps} steps, ${takeOverSteps} of them yours, and ${updates} updates, in ${seconds.toFixed(1)} s.`,
    ...(interrupted ? [`Stopped early. To go on: reins train --resume ${folder} --robot ROBOT.yaml --arm`] : []),
    `Policy: ${policy}`,
  );
}
