import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { scratchFolder } from "../support/cli.js";
import { useLavapipe } from "../support/engine-installs.js";

const run = promisify(execFile);

it("packs under 64 MiB, and runs from its own files alone", async () => {
  await useLavapipe();
  const folder = scratchFolder();
  const archive = join(folder, "bundle.tgz");
  await run(packagePath("scripts/gpu-check"), [archive]);
  expect(statSync(archive).size).toBeLessThan(64 * 2 ** 20);
  await run("tar", ["-xzf", archive], { cwd: folder });
  const check = (...args) => run(join(folder, "reins-gpu-check/run"), args, { cwd: folder }).catch((error) => error);

  expect(await check()).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAILED .*software rasteriser/) });
  // The peers take gigabytes to install, so this host lacks them.
  const timed = await check("timing", "--device", "auto", "--size", "1x16/16", "--python", join(folder, "none"));
  expect(timed.code).toBe(1);
  expect(timed.stdout).toMatch(/ok +opens webgpu: llvmpipe.*\d updates\/s\. The peer torch_update stopped/s);
}, 600_000);
