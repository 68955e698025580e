import { createWriteStream } from "node:fs";
import type { Reporter } from "../core/reporter.js";

const maxWaitingBytes = 64 * 1024;

/** Writes to standard error from another thread, so that a paused terminal or a full pipe cannot hold up a tick. */
export function backgroundReporter(): Reporter {
  const stream = createWriteStream("", { fd: 2, autoClose: false }).on("error", () => {});
  return (line) => {
    if (stream.writableLength < maxWaitingBytes) stream.write(`${line}\n`);
  };
}
