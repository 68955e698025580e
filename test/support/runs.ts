import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EventFile } from "../../src/monitor/tensorboard.js";

/** A run's folder with only its settings and its log. `returns` is by step. */
export function writeRun(folder, { returns, ...settings }) {
  const events = new EventFile(join(folder, "tensorboard"));
  for (const [step, value] of Object.entries(returns)) events.scalars(Number(step), { "train/return": Number(value) });
  events.close();
  writeFileSync(join(folder, "config.yaml"), JSON.stringify({ env: "Pendulum-v1", preset: "fast", ...settings }));
  return folder;
}
