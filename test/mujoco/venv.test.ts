import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { pinnedVenv, pythonIn } from "../../adapters/mujoco/venv.js";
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
