// What the tensorflow and webgpu engines need in order to run for real on a machine without a GPU.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { installOnce, runTool } from "../../src/core/install.js";
import { cachePath } from "../../src/core/package.js";
import { reins } from "./cli.js";

/** Installs a conda-forge package in the cache, with `micromamba`, and gives its folder. */
export function condaPackage(name, version, finish = (_folder) => {}) {
  return installOnce(cachePath("conda", `${name}-${version}-${process.arch}`), async (folder) => {
    const prefix = join(folder, "prefix");
    const args = ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", `${name}=${version}`];
    await runTool("micromamba", args, { cwd: folder, failure: `This test needs micromamba, to install ${name}.` });
    finish(folder);
  });
}

/** Makes Mesa's software rasteriser the only Vulkan driver, for this process and those that it starts. */
export async function useLavapipe() {
  const folder = await condaPackage("mesa-lavapipe", "26", (unfinished) => {
    // The package's own manifest names the library by a path that is about to be renamed.
    const manifests = join(unfinished, "prefix/share/vulkan/icd.d");
    const manifest = JSON.parse(readFileSync(join(manifests, readdirSync(manifests)[0]), "utf8"));
    manifest.ICD.library_path = "./prefix/lib/libvulkan_lvp.so";
    writeFileSync(join(unfinished, "driver.json"), JSON.stringify(manifest));
  });
  process.env.VK_DRIVER_FILES = process.env.VK_ICD_FILENAMES = join(folder, "driver.json");
  // Optimising a shader would take far longer than any test runs it.
  process.env.GALLIVM_PERF = "nopt";
}

export async function setUpTensorflow() {
  const { status, stderr, json } = await reins(["setup", "tensorflow", "--build", "cpu", "--json"]);
  expect(status, stderr).toBe(0);
  return json;
}
