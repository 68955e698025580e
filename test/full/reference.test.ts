import { spawn } from "node:child_process";
import { appendFileSync, cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { examples } from "../docs/support.js";
import { follow, reins, scratchFolder } from "../support/cli.js";

/** A project with Reins installed, whose pendulum forgives a loaded machine. */
function project() {
  const folder = scratchFolder();
  cpSync(packagePath("configs"), join(folder, "configs"), { recursive: true });
  appendFileSync(join(folder, "configs/robots/pendulum.yaml"), "deadlineSeconds: 10\nstaleSeconds: 10\n");
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packagePath(), join(folder, "node_modules/reins"));
  return folder;
}

test("the example in docs/commands.md runs", async () => {
  const cwd = project();
  for (const line of examples("commands.md", "sh").join("").trim().split("\n")) {
    const { status, stderr } = await reins(line.split(" ").slice(1), { cwd });
    expect(status, `${line}\n${stderr}`).toBe(0);
  }
  expect(["dataset/meta/info.json", "edge/run.js"].filter((path) => !existsSync(join(cwd, path)))).toEqual([]);
}, 300_000);

test("the examples in docs/library.md compile, and print what their comments say", async () => {
  const cwd = project();
  const node = (...args) => follow(spawn(process.execPath, args, { cwd })).finished;
  const programs = examples("library.md", "ts");
  programs.forEach((code, at) => writeFileSync(join(cwd, `${at}.mts`), code));
  const compilerOptions = {
    strict: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2025",
    types: ["node"],
    typeRoots: [packagePath("node_modules/@types")],
  };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(await node(packagePath("node_modules/typescript/bin/tsc"))).toMatchObject({ status: 0, stdout: "" });
  for (const [at, code] of programs.entries()) {
    const { stdout, stderr } = await node(`${at}.mjs`);
    expect(stdout.trim().split("\n"), stderr).toEqual(code.match(/(?<=; \/\/ ).*/g));
  }
}, 300_000);
