import { z } from "zod";
import { Config } from "../config/config.js";
import { parseDescription, type RobotDescription } from "./description/description.js";
import type { ModelFile } from "./model/model.js";
import { randomizeSchema, type Randomization } from "./simulation/randomization.js";

/** A task as its YAML definition, or as the text of a module. */
export type TaskSource = { readonly definition: unknown } | { readonly module: string; readonly code: string };

/** All that a robot's policy was trained on, as JSON that names no folder or port. Policies and checkpoints hold it. */
export interface RobotSource {
  readonly kind: "robot";
  readonly version: 1;
  readonly robot: RobotDescription;
  readonly model: ModelFile;
  readonly task: TaskSource;
  readonly randomize: Randomization;
}

const sourceSchema = z.object({
  kind: z.literal("robot"),
  version: z.literal(1),
  model: z.object({ name: z.string(), xml: z.string() }),
  task: z.union([
    z.strictObject({ module: z.string(), code: z.string() }),
    z.strictObject({ definition: z.unknown() }),
  ]),
  randomize: randomizeSchema,
});

/** Checks a source that was stored, and so may have come from anyone. */
export function parseRobotSource(stored: unknown): RobotSource {
  const config = Config.fromObject(stored, "the stored robot and task");
  return { ...config.parse(sourceSchema), robot: parseDescription(config.at("robot")) };
}
