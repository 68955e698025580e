import { existsSync, readdirSync, statSync } from "node:fs";

/** Whether there is nothing at `path`, or only an empty folder. */
export function isFreeFolder(path: string): boolean {
  return !existsSync(path) || (statSync(path).isDirectory() && readdirSync(path).length === 0);
}
