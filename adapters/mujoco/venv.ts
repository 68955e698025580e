import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { ReinsError } from "../../src/core/errors.js";
import { installOnce, runTool, type ToolOptions } from "../../src/core/install.js";
import { cachePath, packagePath } from "../../src/core/package.js";
import type { Reporter } from "../../src/core/reporter.js";

export interface PythonOptions {
  /** The user's own interpreter. By default, a pinned virtual environment in the cache. */
  readonly python?: string | undefined;
  readonly report?: Reporter | undefined;
}

const usualPythons = ["python3", "python3.13", "python3.12", "python3.11", "python3.10", "python"];

/** Prints the real interpreter, then whether its pip can install into another environment (22.3 and later). */
const probe = `
import importlib.util, os, sys
assert (3, 10) <= sys.version_info < (3, 15)
try:
    import pip
    has_pip = tuple(map(int, pip.__version__.split(".")[:2])) >= (22, 3)
except ImportError:
    has_pip = False
assert has_pip or importlib.util.find_spec("ensurepip")
print(os.path.realpath(sys.executable), has_pip, sep="\\n")`;

/** The folder of a virtual environment that ships with the adapter. */
export function adapterVenv(
  name: "simulation" | "robotics" | "box2d" | "screen" | "blas" | "ray" | "optuna",
  options: PythonOptions,
): Promise<string> {
  return pinnedVenv(packagePath("adapters", "mujoco", "requirements", `${name}.txt`), options);
}

export function pythonIn(venv: string): string {
  return process.platform === "win32" ? join(venv, "Scripts", "python.exe") : join(venv, "bin", "python");
}

/** The first file in a package's subfolder whose name matches. */
export function packagedFile(venv: string, folder: string, name: RegExp): string {
  const lib = join(venv, "lib");
  const version = readdirSync(lib).find((entry) => entry.startsWith("python")) ?? "";
  const parent = join(lib, version, "site-packages", folder);
  const file = readdirSync(parent).find((entry) => name.test(entry));
  if (!file) throw new ReinsError(`${parent} is incomplete. Delete ${venv} and try again.`);
  return join(parent, file);
}

/**
 * The folder of a cached virtual environment with the packages in a requirements file, built on first use (from
 * `python`, if that is able). It is built aside, and the move breaks its scripts: run them with `python -m`.
 */
export async function pinnedVenv(requirements: string, options: PythonOptions = {}): Promise<string> {
  const name = basename(requirements, ".txt");
  const pins = createHash("sha256").update(pinsIn(requirements)).digest("hex").slice(0, 12);
  const venv = resolve(cachePath("python", `${name}-${process.platform}-${process.arch}-${pins}`));
  // Its interpreter has been uninstalled.
  if (existsSync(venv) && !existsSync(pythonIn(venv))) rmSync(venv, { recursive: true, force: true });
  return installOnce(venv, (unfinished) => {
    options.report?.(`Installing the Python packages for ${name} in ${venv} (first use only)`);
    return makeVenv(unfinished, ["-r", resolve(requirements)], options);
  });
}

/** A requirements file, with those that it includes. */
function pinsIn(requirements: string): string {
  const text = readFileSync(requirements, "utf8");
  return text.replace(/^-r (\S+)/gm, (_, included: string) => pinsIn(join(dirname(requirements), included)));
}

/** Makes a virtual environment in `folder`, and runs `pip install` for it with `pipArguments`. */
export async function makeVenv(
  folder: string,
  pipArguments: string[],
  { python, report }: PythonOptions,
): Promise<void> {
  const base = await findPython(python ? [commandPath(python), ...usualPythons] : usualPythons);
  const { cwd, env } = isolated();
  const tool: ToolOptions = {
    cwd,
    // Wheels can be larger than the system's temporary folder, which is often kept in memory.
    env: { ...env, TMPDIR: folder },
    failure: "Could not install the Python packages. Check the network and try again.",
    onLine(line) {
      const progress = /^(Collecting [\w.=-]+|Installing collected packages)/.exec(line);
      if (progress) report?.(`  ${progress[1]}`);
    },
  };
  await runTool(base.interpreter, ["-m", "venv", ...(base.hasPip ? ["--without-pip"] : []), folder], tool);
  const install = ["install", "--only-binary=:all:", "--no-user", "--no-input", ...pipArguments];
  const target = pythonIn(folder);
  if (base.hasPip) await runTool(base.command, ["-m", "pip", "--python", target, ...install], tool);
  else await runTool(target, ["-m", "pip", ...install], tool);
}

async function findPython(commands: string[]): Promise<{ command: string; interpreter: string; hasPip: boolean }> {
  for (const command of commands) {
    const answer = await promisify(execFile)(command, ["-c", probe], isolated()).catch(() => null);
    if (!answer) continue;
    const [interpreter, hasPip] = answer.stdout.split(/\r?\n/);
    return { command, interpreter, hasPip: hasPip === "True" };
  }
  throw new ReinsError(
    `Reins needs Python 3.10 to 3.14 with pip or ensurepip, and found none (tried ${commands.join(", ")}). ` +
      "On Debian or Ubuntu: sudo apt install python3-venv",
  );
}

/** Keeps pip from taking packages on PYTHONPATH (as ROS sets it) for installed, and the working folder off the path. */
function isolated(): { cwd: string; env: NodeJS.ProcessEnv } {
  return { cwd: packagePath("adapters", "mujoco", "requirements"), env: { ...process.env, PYTHONPATH: undefined } };
}

/** A bare name is left for PATH to find. */
function commandPath(command: string): string {
  return basename(command) === command ? command : resolve(command);
}
