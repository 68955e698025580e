// Dawn, the `webgpu` package, is too large for a default install. It is the project's own copy if there is one, and
// else lives in the user's cache.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, ReinsError } from "../../core/errors.js";
import { installNpmPackages, npmFolder } from "../../core/install.js";
import { packagePath } from "../../core/package.js";
import type { Reporter } from "../../core/reporter.js";

/** What the package exports. */
export interface Dawn {
  create(flags: string[]): GPU;
}

const manifest = createRequire(import.meta.url)("reins/package.json") as { peerDependencies: { webgpu: string } };
const packages = [`webgpu@${manifest.peerDependencies.webgpu}`];

function entryFrom(folder: string): string | undefined {
  try {
    return createRequire(join(folder, "package.json")).resolve("webgpu");
  } catch {
    return undefined;
  }
}

/** The path of the package's entry point, if it is installed. */
function findDawn(): string | undefined {
  return entryFrom(packagePath()) ?? entryFrom(npmFolder(packages));
}

export async function installDawn(report?: Reporter): Promise<string> {
  return findDawn() ?? entryFrom(await installNpmPackages(packages, report))!;
}

export async function loadDawn(): Promise<Dawn> {
  const entry = findDawn();
  if (!entry) throw new ReinsError("WebGPU is not installed. Run: reins setup webgpu");
  return (import(pathToFileURL(entry).href) as Promise<Dawn>).catch((cause: unknown) => {
    throw new ReinsError(`WebGPU does not load on this system: ${messageOf(cause)}`, { cause });
  });
}
