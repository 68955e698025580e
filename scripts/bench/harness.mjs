// A case is a file in cases/ whose default export is an async function that returns the rows of its table:
//
//   const [ours, theirs] = await inTurns([() => rateOf(ourStep), () => peer.measure()]);
//   return [{ name: "One step", unit: "steps/s", ours, peer: "Theirs", theirs, atLeast: 2 }];
//
// The ratio is always ours / theirs, so a row of times or sizes gives `atMost` in place of `atLeast`.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { median } from "../../dist/src/core/numbers.js";
import { pythonWith } from "../python-tools.mjs";

/** Runs each measurement once a round, so that all meet the same machine, and returns the median of each. */
export async function inTurns(measurements, rounds = 5) {
  const results = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) results[index].push(await measure());
  }
  return results.map(median);
}

/** Calls of `work` a second, over about `seconds`. It is awaited only if it returns a promise. */
export async function rateOf(work, seconds = 1) {
  const startMs = performance.now();
  let calls = 0;
  while (performance.now() - startMs < seconds * 1000) {
    // The batches grow, so that reading the clock costs nothing beside quick work.
    for (let batch = 1 + (calls >> 4); batch > 0; batch--, calls++) {
      const result = work();
      if (result instanceof Promise) await result;
    }
  }
  return (calls * 1000) / (performance.now() - startMs);
}

/**
 * Starts peers/NAME.py with `settings` and waits until it has warmed up. It then sleeps until `measure(seconds)`, which
 * gives its rate a second. See peers/turns.py. By default it has the pinned packages and no GPU.
 */
export async function startPeer(
  name,
  settings,
  { python, env = { JAX_PLATFORMS: "cpu", CUDA_VISIBLE_DEVICES: "" } } = {},
) {
  const script = fileURLToPath(new URL(`peers/${name}.py`, import.meta.url));
  const child = spawn(python ?? (await pythonWith("peers")), [script, JSON.stringify(settings)], {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  child.on("error", ({ message }) => console.error(message));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function answer() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`The peer ${name} stopped.`);
    return Number(value);
  }
  await answer();
  return {
    measure(seconds = 1) {
      child.stdin.write(`${seconds}\n`);
      return answer();
    },
    close: () => void child.stdin.end(),
  };
}

/** Calls `use` with an empty folder, which is removed afterwards. */
export async function inScratchFolder(use) {
  const folder = mkdtempSync(join(tmpdir(), "reins-bench-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function markdownTable(rows) {
  const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const lines = rows.map(({ name, unit, ours, peer, theirs, atLeast, atMost }) => {
    const ratio = ours / theirs;
    const isMet = ratio >= (atLeast ?? -Infinity) && ratio <= (atMost ?? Infinity);
    const bound = atLeast === undefined ? atMost && `≤ ${atMost}` : `≥ ${atLeast}`;
    const target = bound ? `${bound}, ${isMet ? "met" : "**missed**"}` : "";
    return [name, `${figure(ours)} ${unit}`, peer, `${figure(theirs)} ${unit}`, figure(ratio), target];
  });
  const heading = ["Case", "Reins", "Beside", "Theirs", "Ratio", "Target"];
  return [heading, heading.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
