// What the tensorflow and webgpu engines need in order to run for real on a machine without a GPU.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { installOnce, runTool } from "../../src/core/install.js";
import { cachePath } from "../../src/core/package.js";
import { reins } from "./cli.js";

/** Makes Mesa's software rasteriser the only Vulkan driver, for this process and those that it starts. */
export async function useLavapipe() {
  const folder = await installOnce(cachePath("conda", `mesa-lavapipe-26-${process.arch}`), async (unfinished) => {
    const args = ["create", "-q", "-y", "-p", join(unfinished, "prefix"), "-c", "conda-forge", "mesa-lavapipe=26"];
    const failure = "This test needs micromamba, to install mesa-lavapipe.";
    await runTool("micromamba", args, { cwd: unfinished, failure });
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
