// Learning curves, as lists of { steps, seconds, return }, kept in a folder so that a script can be stopped and rerun.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { train } from "../../dist/src/index.js";
import { inScratchFolder } from "../bench/harness.mjs";

export function readKept(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

export function keep(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(value)}\n`);
  return value;
}

/** What `file` holds, or else what `make` gives, which is then kept there. */
export async function kept(file, make) {
  return readKept(file) ?? keep(file, await make());
}

/**
 * Options for `train` or `resume` that add each evaluation to `curve`, and stop the run once `isDone(curve)`.
 * Its seconds run from the first step, and leave out evaluation.
 */
export function recording(curve, isDone = () => false) {
  const stop = new AbortController();
  let seconds = curve.at(-1)?.seconds ?? 0;
  let lastMs;
  return {
    signal: stop.signal,
    onProgress() {
      const nowMs = performance.now();
      seconds += (nowMs - (lastMs ?? nowMs)) / 1000;
      lastMs = nowMs;
    },
    onEvaluation({ meanReturn }, steps) {
      // A run that was killed goes on from its last checkpoint, and so does some evaluations again.
      while (curve.at(-1)?.steps >= steps) curve.pop();
      curve.push({ steps, seconds, return: meanReturn });
      lastMs = performance.now();
      if (isDone(curve)) stop.abort();
    },
  };
}

export async function curveOf(experiment, { isDone, ...options } = {}) {
  const curve = [];
  await inScratchFolder((out) => train(experiment, { ...options, out, device: "cpu", ...recording(curve, isDone) }));
  return curve;
}

export function rounded(value) {
  return Math.round(value).toLocaleString("en-US");
}

export function printTable(heading, rows) {
  console.log([heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n"));
}
