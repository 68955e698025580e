import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { packagePath } from "../../dist/src/core/package.js";

/** Runs `reins sim` in a process of its own, so that its work is not counted as the host's, and calls `use` with it. */
export async function withSimulation(robot, as, use, flags = []) {
  const command = [packagePath("dist/src/cli/main.js"), "sim", "--robot", robot, "--as", as, "--json", ...flags];
  const child = spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "close");
  try {
    const { value } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
    if (!value) throw new Error("reins sim did not start.");
    return await use(JSON.parse(value));
  } finally {
    child.kill();
    await ended;
  }
}
