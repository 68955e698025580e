// Reins as users install it, away from this checkout.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { armYaml } from "../policy/support.js";

const scratch = mkdtempSync(join(tmpdir(), "reins-install-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function run(cwd, command, ...args) {
  // Under `npm run`, these would point the inner npm back at the checkout.
  const env = { ...process.env, npm_config_local_prefix: undefined, npm_config_prefix: undefined };
  return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout.trim();
}

const quietly = ["--prefer-offline", "--no-audit", "--no-fund"];

function newProject(name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}\n");
  return folder;
}

/** A repository whose one commit is the working tree. */
async function gitUrl() {
  const repository = join(scratch, "repository");
  const files = await run(packagePath(), "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const name of files.split("\0").filter((name) => name && existsSync(packagePath(name)))) {
    cpSync(packagePath(name), join(repository, name));
  }
  const author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Test"]])
    await run(repository, "git", ...args);
  return `git+${pathToFileURL(repository).href}`;
}

async function expectWorkingInstall(project) {
  const kibibytes = parseInt(await run(project, "du", "-sk", "node_modules"));
  expect(kibibytes * 1024).toBeLessThan(150e6);

  const lastJson = async (...command) => JSON.parse((await run(project, ...command, "--json")).split("\n").at(-1));
  const reins = (...args) => lastJson(join(project, "node_modules/.bin/reins"), ...args);
  const task = { name: "lift", seconds: 1, observe: ["position", "command"], reward: [{ of: "position", weight: -1 }] };
  const settings = { steps: 300, threads: 1, sac: { hidden: [16], randomSteps: 100 }, evaluation: { episodes: 0 } };
  writeFileSync(join(project, "arm.yaml"), `${armYaml}deadlineSeconds: 10\nstaleSeconds: 10\n`);
  writeFileSync(join(project, "lift.yaml"), JSON.stringify({ robot: "arm.yaml", task, ...settings }));
  const { policy, updates } = await reins("train", "lift.yaml", "--device", "cpu", "--out", "run");
  expect(updates).toBeGreaterThan(0);

  const ran = await reins("run", policy, "--robot", "arm.yaml", "--duration", "0.2");
  expect(ran).toMatchObject({ fault: null, sent: true });
  const { folder } = await reins("bundle", policy, "--robot", "arm.yaml");
  expect(await lastJson(join(folder, "run.js"), "--duration", "0.2")).toMatchObject({ fault: null, sent: true });
  const library = 'import { loadPolicy } from "reins"; console.log((await loadPolicy("run")).spec.name)';
  expect(await run(project, process.execPath, "--input-type=module", "-e", library)).toBe("two-link/lift");
}

test("from a git URL, it takes under 150 MB, and trains, runs and bundles", { timeout: 900_000 }, async () => {
  const project = newProject("from-git");
  await run(project, "npm", "install", ...quietly, await gitUrl());
  await expectWorkingInstall(project);
});

test("from a tarball, it does the same with no install scripts", { timeout: 400_000 }, async () => {
  const project = newProject("from-tarball");
  const tarball = await run(project, "npm", "pack", "--ignore-scripts", "--silent", packagePath());
  await run(project, "npm", "install", "--ignore-scripts", ...quietly, `./${tarball}`);
  await expectWorkingInstall(project);
});
