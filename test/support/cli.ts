import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/core/package.js";

/** Starts the built `reins` command. `finished` gives its status and output, with `--json`'s object parsed. */
export function startReins(args, options = {}) {
  return follow(spawn(process.execPath, [packagePath("dist/src/cli/main.js"), ...args], options));
}

export function follow(child) {
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const finished = new Promise((resolve) => child.on("close", resolve)).then((status) => {
    const lastLine = output.stdout.trim().split("\n").at(-1);
    return { status, ...output, json: lastLine.startsWith("{") ? JSON.parse(lastLine) : undefined };
  });
  return { child, output, finished };
}

export function reins(args, options = {}) {
  return startReins(args, options).finished;
}

/** A folder that is removed when the current test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "reins-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
