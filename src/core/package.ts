import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

export const reinsVersion = (require("reins/package.json") as { version: string }).version;

/** The path of a file that ships with Reins, such as `configs/robots/so101.yaml`. */
export function packagePath(...parts: string[]): string {
  return join(dirname(require.resolve("reins/package.json")), ...parts);
}

/** A path in the user's cache, where Reins keeps what it installs on demand. */
export function cachePath(...parts: string[]): string {
  const { REINS_CACHE, XDG_CACHE_HOME } = process.env;
  return join(REINS_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "reins"), ...parts);
}
