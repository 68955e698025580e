import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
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

/** The versions that the pins have wheels for, newest first. */
const pythonVersions = ["3.15", "3.14"];

/** What a set of packages needs besides pip. */
interface Needs {
  /** The only version of Python that they have wheels for. */
  readonly onlyPython?: string | undefined;
  /** The package that has no wheel, and is compiled from C++. */
  readonly compiled?: string | undefined;
}

/** Prints its path, the real interpreter, its version, and whether its pip can install elsewhere (22.3 and later). */
const probe = `
import importlib.util, os, sys
try:
    import pip
    has_pip = tuple(map(int, pip.__version__.split(".")[:2])) >= (22, 3)
except ImportError:
    has_pip = False
assert has_pip or importlib.util.find_spec("ensurepip")
print(sys.executable, os.path.realpath(sys.executable), "%d.%d" % sys.version_info[:2], has_pip, sep="\\n")`;

/** Looks for what setuptools will use. On Windows that finds Visual Studio by itself. */
const compilerProbe = `
import os, shlex, shutil, sys, sysconfig
if os.name != "nt":
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX"))[0]
    if not shutil.which(compiler):
        sys.exit("Found no " + compiler)
header = os.path.join(sysconfig.get_path("include"), "Python.h")
if not os.path.exists(header):
    sys.exit("Found no " + header)`;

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
 *
 * The file states its `Needs` with a line that starts `# Python 3.14 only`, or with `--no-binary NAME`.
 */
export async function pinnedVenv(requirements: string, options: PythonOptions = {}): Promise<string> {
  const name = basename(requirements, ".txt");
  const pins = pinsIn(requirements);
  const digest = createHash("sha256").update(pins).digest("hex").slice(0, 12);
  const venv = resolve(cachePath("python", `${name}-${process.platform}-${process.arch}-${digest}`));
  const needs = {
    onlyPython: /^# Python (\S+) only/m.exec(pins)?.[1],
    compiled: /^--no-binary (\S+)/m.exec(pins)?.[1],
  };
  // Its interpreter has been uninstalled.
  if (existsSync(venv) && !existsSync(pythonIn(venv))) rmSync(venv, { recursive: true, force: true });
  return installOnce(venv, (unfinished) => {
    options.report?.(`Installing the Python packages for ${name} in ${venv} (first use only)`);
    return makeVenv(unfinished, ["-r", resolve(requirements)], options, needs);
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
  { onlyPython, compiled }: Needs = {},
): Promise<void> {
  const base = await findPython(python, onlyPython);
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
  const pip = base.hasPip ? ["-m", "pip", "--python", pythonIn(folder)] : ["-m", "pip"];
  const install = (args: string[], options: ToolOptions): Promise<void> =>
    runTool(
      base.hasPip ? base.path : pythonIn(folder),
      [...pip, "install", "--only-binary=:all:", "--no-user", "--no-input", ...args],
      options,
    );

  if (compiled) await checkCompiler(compiled, base.interpreter);
  await runTool(base.interpreter, ["-m", "venv", ...(base.hasPip ? ["--without-pip"] : []), folder], tool);
  if (!compiled) return install(pipArguments, tool);

  // pip's own build environment would have no SWIG, and an unpinned setuptools.
  await install(["-r", packagePath("adapters", "mujoco", "requirements", "build-tools.txt")], tool);
  report?.(`  ${compiled} has no wheel, so it is compiled, which takes a minute or two`);
  await install(["--no-build-isolation", ...pipArguments], {
    ...tool,
    env: { ...tool.env, PATH: [dirname(pythonIn(folder)), env.PATH].join(delimiter) },
    failure: `Could not install the Python packages, or could not compile ${compiled}.`,
  });
}

/** Fails before anything is downloaded, and more clearly than the build would. */
async function checkCompiler(name: string, interpreter: string): Promise<void> {
  await runTool(interpreter, ["-c", compilerProbe], {
    ...isolated(),
    failure:
      `${name} has no wheel, so it needs a C++ compiler and Python's headers. Name the compiler in CXX, ` +
      "or on Debian or Ubuntu: sudo apt install g++ python3-dev",
  });
}

async function findPython(
  preferred: string | undefined,
  onlyVersion: string | undefined,
): Promise<{ path: string; interpreter: string; hasPip: boolean }> {
  const versions = onlyVersion ? [onlyVersion] : pythonVersions;
  const usual = ["python3", ...versions.map((version) => `python${version}`), "python"];
  const commands = preferred ? [commandPath(preferred), ...usual] : usual;
  const others = new Set<string>();
  for (const command of commands) {
    const answer = await promisify(execFile)(command, ["-c", probe], isolated()).catch(() => null);
    if (!answer) continue;
    const [path, interpreter, version, hasPip] = answer.stdout.split(/\r?\n/);
    if (versions.includes(version)) return { path, interpreter, hasPip: hasPip === "True" };
    others.add(version);
  }
  const needs = onlyVersion ? "For these packages, which have no other wheels, Reins needs" : "Reins needs";
  const found = others.size > 0 ? `only ${[...others].join(" and ")}` : "none";
  throw new ReinsError(
    `${needs} Python ${versions.toReversed().join(" or ")} with pip or ensurepip, and found ${found} ` +
      `(tried ${commands.join(", ")}). Put python${versions[0]} on the path, from your system's packages, pyenv or uv. ` +
      "For pip on Debian or Ubuntu: sudo apt install python3-venv",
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
