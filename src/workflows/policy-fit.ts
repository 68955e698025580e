import { InputError } from "../core/errors.js";
import type { PolicySpec } from "../core/policy.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { robotDifferences } from "../robot/loop/preflight.js";
import { parseRobotSource } from "../robot/source.js";
import { loadTask } from "../robot/tasks/load.js";

export interface FitCheckOptions {
  /** The path of the robot file. */
  readonly robot: string;
  /** The task's module, if it was written as one. */
  readonly taskFile?: string | undefined;
  readonly allowTighterLimits?: boolean | undefined;
}

/** The run checks again, but a misfit is easier to mend before a bundle is copied over or a service is installed. */
export async function checkFit(spec: PolicySpec, robot: RobotFile, options: FitCheckOptions): Promise<void> {
  if (spec.source.kind !== "robot") throw new InputError(`This policy is for ${spec.name}, not for a robot.`);
  const source = parseRobotSource(spec.source);
  const differences = robotDifferences(source.robot, robot.limits, options.allowTighterLimits);
  if (differences.length > 0) {
    throw new InputError([`${options.robot} does not fit the policy for ${spec.name}:`, ...differences].join("\n  "));
  }
  await loadTask(source, options.taskFile);
}
