import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { adapterVenv, pinnedVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { packagePath } from "../../src/core/package.js";
import { scratchFolder } from "../support/cli.js";

afterEach(() => void vi.unstubAllEnvs());

/** An empty cache and a requirements file that needs no network. */
function freshCache(pins = "") {
  const folder = join(scratchFolder(), "my caché");
  mkdirSync(join(folder, "python"), { recursive: true });
  vi.stubEnv("REINS_CACHE", folder);
  writeFileSync(join(folder, "tools.txt"), `--no-index\n${pins}`);
  return { requirements: join(folder, "tools.txt"), built: join(folder, "python") };
}

test("two builds at once give one working environment, clear away an abandoned one, and are not repeated", async () => {
  const { requirements, built } = freshCache();
  mkdirSync(join(built, "unfinished-old"));
  utimesSync(join(built, "unfinished-old"), 0, 0);
  const [first, second] = await Promise.all([pinnedVenv(requirements), pinnedVenv(requirements)]);
  expect(second).toBe(first);
  expect(readdirSync(built)).toEqual([basename(first)]);
  const { stdout } = spawnSync(pythonIn(first), ["-c", "import sys; print(sys.prefix)"], { encoding: "utf8" });
  expect(basename(stdout.trim())).toBe(basename(first));

  vi.stubEnv("PATH", "");
  expect(await pinnedVenv(requirements)).toBe(first);
});

test("a failed install shows pip's reason and leaves nothing behind", async () => {
  const { requirements, built } = freshCache("absent==1.0");
  await expect(pinnedVenv(requirements)).rejects.toThrow(/Could not install.*absent==1.0/s);
  expect(readdirSync(built)).toEqual([]);
});

test("with no usable Python, the error gives the remedy", async () => {
  const { requirements, built } = freshCache();
  vi.stubEnv("PATH", built);
  await expect(pinnedVenv(requirements)).rejects.toThrow("apt install python3-venv");
});

/** Leaves on the path only interpreters that give these versions, and that fail at anything else by naming themselves. */
function pretendPythons(versions) {
  const folder = scratchFolder();
  for (const [name, version] of Object.entries<string>(versions)) {
    const script = `[ "$1" = -c ] || { echo "chose ${name}."; exit 1; }\nprintf '%s\\n' "$0" "$0" ${version} True`;
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  vi.stubEnv("PATH", folder);
}

test.each([
  { pins: "", versions: { python3: "3.15", "python3.14": "3.14" }, said: /chose python3\.$/ },
  { pins: "", versions: { python3: "3.11", "python3.14": "3.14" }, said: "chose python3.14." },
  { pins: "", versions: { python3: "3.13" }, said: /needs Python 3.14 or 3.15 .* found only 3.13/ },
  { pins: "# Python 3.14 only", versions: { python3: "3.15", "python3.14": "3.14" }, said: "chose python3.14." },
  { pins: "# Python 3.14 only", versions: { python3: "3.15" }, said: /found only 3.15 .* Put python3.14 on the path/ },
])("the Python chosen is one that the pins have wheels for: $pins $versions", async ({ pins, versions, said }) => {
  const { requirements } = freshCache(pins);
  pretendPythons(versions);
  await expect(pinnedVenv(requirements)).rejects.toThrow(said);
});

test("with no C++ compiler, Box2D's error gives the remedy", async () => {
  const { built } = freshCache();
  vi.stubEnv("CXX", "absent++ -O2");
  await expect(adapterVenv("box2d", {})).rejects.toThrow(/box2d-py .*apt install g\+\+.*Found no absent\+\+$/s);
  expect(readdirSync(built)).toEqual([]);
});

test.each(["run_sidecar.py", "run_ray.py"])("%s refuses an older Python by name", async (name) => {
  const script = `import runpy, sys; sys.version_info = (3, 13); runpy.run_path("${name}")`;
  const options = { cwd: packagePath("adapters/mujoco"), encoding: "utf8" } as const;
  const { status, stderr } = spawnSync(pythonIn(await adapterVenv("simulation", {})), ["-c", script], options);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^Reins needs Python 3.14 or later, but /)]);
});
