// Heavy or optional software is fetched on demand into the user's cache, with no root and no trace elsewhere.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { ReinsError } from "./errors.js";
import { cachePath } from "./package.js";
import type { Reporter } from "./reporter.js";

const unfinishedPrefix = "unfinished-";
const abandonedAfterMs = 6 * 3600_000;

/**
 * Makes `folder` unless it exists. `build` fills a folder beside it, which is then renamed into place, so a rival or
 * an interrupted build does no harm.
 */
export async function installOnce(folder: string, build: (unfinished: string) => Promise<void>): Promise<string> {
  if (existsSync(folder)) return folder;
  const unfinished = startFolder(dirname(folder));
  try {
    await build(unfinished);
    renameSync(unfinished, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
  return folder;
}

function startFolder(parent: string): string {
  try {
    mkdirSync(parent, { recursive: true });
    for (const entry of readdirSync(parent).filter((name) => name.startsWith(unfinishedPrefix))) {
      const modifiedMs = statSync(join(parent, entry), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - modifiedMs > abandonedAfterMs) rmSync(join(parent, entry), { recursive: true, force: true });
    }
    return mkdtempSync(join(parent, unfinishedPrefix));
  } catch (cause) {
    throw new ReinsError(`Cannot write to ${parent}. Set REINS_CACHE to a folder that you can write to.`, { cause });
  }
}

export interface ToolOptions {
  readonly cwd: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly shell?: boolean;
  readonly onLine?: (line: string) => void;
  /** What failed and what to do next. The end of the tool's output follows it. */
  readonly failure: string;
}

export async function runTool(command: string, args: readonly string[], options: ToolOptions): Promise<void> {
  const { onLine, failure, ...spawning } = options;
  const child = spawn(command, args, { ...spawning, stdio: ["ignore", "pipe", "pipe"] });
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      lines.push(line);
      onLine?.(line);
    });
  }
  const [status] = await once(child, "close").catch((error: Error) => [lines.push(`Cannot run it: ${error.message}`)]);
  if (status !== 0) throw new ReinsError([failure, ...lines.slice(-12)].join("\n"));
}

/** Runs npm in `folder`, with no install scripts. Its downloads and logs go there too, and are then removed. */
export async function runNpm(args: readonly string[], folder: string): Promise<void> {
  const downloads = join(folder, "npm-cache");
  // Without this, npm would take a folder further up for the project.
  writeFileSync(join(folder, "package.json"), "{}\n");
  await runTool("npm", [...args, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"], {
    cwd: folder,
    env: { ...process.env, npm_config_cache: downloads, npm_config_prefix: undefined, npm_config_global: undefined },
    shell: process.platform === "win32",
    failure: `Could not run "npm ${args.join(" ")}". Check the network and try again.`,
  });
  rmSync(downloads, { recursive: true, force: true });
}

/** The folder whose `node_modules` holds these packages, each `name@version`, once they are installed. */
export function npmFolder(packages: readonly string[]): string {
  return resolve(cachePath("npm", `${packages.join("+").replaceAll("/", "-")}-${process.platform}-${process.arch}`));
}

/** Installs npm packages in `npmFolder(packages)` on first use, and returns that folder. */
export function installNpmPackages(packages: readonly string[], report?: Reporter): Promise<string> {
  const folder = npmFolder(packages);
  return installOnce(folder, (unfinished) => {
    report?.(`Installing ${packages.join(", ")} in ${folder}`);
    return runNpm(["install", ...packages], unfinished);
  });
}
