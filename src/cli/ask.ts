import { createInterface } from "node:readline";
import { ReinsError } from "../core/errors.js";
import type { Ask } from "../workflows/by-hand.js";
import { report } from "./flags.js";

/** Runs `work` with a way to give instructions, each of which the person confirms with Enter. */
export async function withInstructions<Result>(work: (ask: Ask) => Promise<Result>): Promise<Result> {
  const input = createInterface({ input: process.stdin });
  const lines = input[Symbol.asyncIterator]();
  try {
    return await work(async (instruction) => {
      report(`${instruction} Then press Enter.`);
      if ((await lines.next()).done)
        throw new ReinsError("The input ended before the last step, so nothing was saved.");
    });
  } finally {
    input.close();
    process.stdin.destroy();
  }
}
