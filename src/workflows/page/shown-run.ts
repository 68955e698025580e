import { basename, parse } from "node:path";
import { z } from "zod";
import { Config } from "../../config/config.js";
import { ScalarLog } from "../../monitor/page/scalar-log.js";
import type { ShownRun } from "../../monitor/page/training-sheet.js";
import type { RunFolder } from "../../store/run-folder.js";

const configSchema = z.looseObject({
  env: z.string().optional(),
  task: z.unknown().optional(),
  seed: z.number().optional(),
});

/** Settings that leave what is learned the same, but for chance. */
const incidental = ["seed", "steps", "threads", "evaluation", "checkpointSeconds"];

/** A run folder as the plots need it. `refresh` reads what it has logged since, and says whether there was any. */
export function readRun(folder: RunFolder): ShownRun & { refresh(): boolean } {
  const config = Config.fromFile(folder.file("config")).parse(configSchema);
  const { env, task, seed } = config;
  const log = new ScalarLog(folder.file("tensorboard"));
  log.refresh();
  return {
    label: basename(folder.path),
    name: env ?? (typeof task === "string" ? parse(task).name : "Robot task"),
    seed,
    experiment: JSON.stringify(Object.entries(config).filter(([key]) => !incidental.includes(key))),
    scalars: log.scalars,
    refresh: () => log.refresh(),
  };
}
