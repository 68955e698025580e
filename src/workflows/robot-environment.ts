import { z } from "zod";
import type { Environment, EnvironmentSource } from "../core/environment.js";
import { ReinsError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";

/** The robot's part of an experiment file. */
export const robotFields = {
  robot: z.string(),
  task: z.union([z.string(), z.looseObject({})]),
  randomize: z.looseObject({}).optional(),
};
export type RobotFields = z.output<z.ZodObject<typeof robotFields>>;

export interface RobotSource extends EnvironmentSource {
  readonly kind: "robot";
}

export interface RobotEnvironmentOptions {
  readonly copies: number;
  readonly python?: string;
  readonly report?: Reporter;
  /** The task's module, if it is one, as the user named it. Stored code never runs otherwise. */
  readonly taskFile?: string;
}

export function resolveRobotSource(_fields: RobotFields, _experimentFile: string): Promise<RobotSource> {
  throw new ReinsError("Robot environments are not built yet.");
}

/** The path of the experiment's task if that is a module, to pass as `taskFile`. */
export function taskFileOf(_fields: RobotFields, _experimentFile: string): string | undefined {
  throw new ReinsError("Robot environments are not built yet.");
}

export function openRobotEnvironment(_source: RobotSource, _options: RobotEnvironmentOptions): Promise<Environment> {
  throw new ReinsError("Robot environments are not built yet.");
}
