// Runs ruff on every Python file, and mypy on the ones that ship. With --fix, ruff mends what it can.
import { spawnSync } from "node:child_process";
import { packagePath } from "../dist/src/core/package.js";
import { pythonWith } from "./python-tools.mjs";

const python = await pythonWith("lint");
const cwd = packagePath();
const config = "adapters/mujoco/pyproject.toml";
const fix = process.argv.includes("--fix");

for (const args of [
  ["ruff", "format", "--config", config, ...(fix ? [] : ["--check"])],
  ["ruff", "check", "--config", config, ...(fix ? ["--fix"] : [])],
  ["mypy", "--config-file", config, "adapters/mujoco", "adapters/python-client"],
]) {
  if (spawnSync(python, ["-m", ...args], { cwd, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
