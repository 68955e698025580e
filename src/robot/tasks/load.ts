import { basename } from "node:path";
import { z } from "zod";
import { Config } from "../../config/config.js";
import { readInputText } from "../../config/files.js";
import { InputError, messageOf } from "../../core/errors.js";
import type { RobotDescription } from "../description/description.js";
import type { RobotModel } from "../model/model.js";
import { parseModel } from "../model/read.js";
import type { RobotSource, TaskSource } from "../source.js";
import { composeTask } from "./compose.js";
import type { Readings } from "./readings/reading.js";
import type { Task } from "./task.js";

const maxCodeBytes = 2 ** 20;

/** What a task module's default export is called with. */
export interface TaskKit {
  readonly robot: RobotDescription;
  readonly model: RobotModel;
  /** Builds a task from what a YAML file would hold. Its terms may also use the module's own `readings`. */
  readonly compose: (definition: object, readings?: Readings) => Task;
}

export type TaskModule = (kit: TaskKit) => Task;

export function isTaskModule(path: string): boolean {
  return /\.m?[jt]s$/.test(path);
}

export function readTaskModule(path: string): Extract<TaskSource, { code: string }> {
  return { module: basename(path), code: readInputText(path, maxCodeBytes).replaceAll("\r\n", "\n") };
}

/**
 * Builds a source's task. Stored code is never run: a module is run from `taskFile`, which the user must have named,
 * and the stored copy only shows that it is the same one.
 */
export async function loadTask(
  source: Pick<RobotSource, "robot" | "model" | "task">,
  taskFile?: string,
): Promise<Task> {
  const { robot, task } = source;
  const model = parseModel(source.model);
  if ("definition" in task) return composeTask(Config.fromObject(task.definition, "the stored task"), robot, model);

  const stored = JSON.stringify(task.module);
  if (taskFile === undefined) {
    throw new InputError(`The task is the module ${stored}, and Reins runs only code that you name. Add --task FILE.`);
  }
  const { code } = readTaskModule(taskFile);
  if (code !== task.code) {
    const lines = task.code.split("\n");
    const line = 1 + [...code.split("\n"), null].findIndex((text, at) => text !== lines[at]);
    throw new InputError(`${taskFile}:${line}: this differs from the ${stored} that was used in training.`);
  }
  const compose: TaskKit["compose"] = (definition, readings) =>
    composeTask(Config.fromObject(definition, taskFile), robot, model, readings);
  const built = (await importModule(code, taskFile))({ robot, model, compose });
  Config.fromObject(built, `${taskFile}: the task that it returns`).parse(taskSchema);
  return built;
}

async function importModule(code: string, path: string): Promise<TaskModule> {
  const { transform } = await import("sucrase");
  let exported: { default?: unknown };
  try {
    const script = transform(code, { transforms: ["typescript"], disableESTransforms: true }).code;
    const url = `data:text/javascript,${encodeURIComponent(`${script}\n//# sourceURL=${encodeURI(path)}`)}`;
    exported = (await import(url)) as typeof exported;
  } catch (error) {
    const { loc, code: kind } = error as { loc?: { line: number }; code?: string };
    const isImport = /^ERR_(UNSUPPORTED_RESOLVE_REQUEST|INVALID_URL|MODULE_NOT_FOUND)$/.test(kind ?? "");
    const cause = isImport ? "a task is one file, and may import only types and node: modules." : messageOf(error);
    throw new InputError(`${path}${loc ? `:${loc.line}` : ""}: ${cause}`);
  }
  if (typeof exported.default === "function") return exported.default as TaskModule;
  throw new InputError(`${path}: expected a default export that is a function from a TaskKit to a Task.`);
}

const method = z.custom((value) => typeof value === "function", "expected a function.");
const bounds = z.array(z.custom((value) => typeof value === "number", "expected a number."));
const space = z
  .object({ names: z.array(z.string()).min(1), units: z.array(z.string()), low: bounds, high: bounds })
  .refine(
    (lists) => Object.values(lists).every(({ length }) => length === lists.names.length),
    "its lists differ in length.",
  );

const taskSchema = z.object({
  name: z.string(),
  observation: space,
  action: space,
  needs: z.object({ measurements: z.array(z.unknown()), signals: z.array(z.unknown()) }),
  memorySize: z.int().min(0),
  episodeTicks: z.int().min(1),
  home: bounds.nullable(),
  succeeded: method.nullable(),
  ...Object.fromEntries(
    ["observe", "command", "drawPose", "drawGoals", "supplyGoals", "reward", "ended"].map((name) => [name, method]),
  ),
});
