// tfjs-node-gpu's own installer fetches TensorFlow 2.9, which wants CUDA 11, and its JavaScript fails on Node 23 and
// later. So only its native binding is used, compiled against the library in a current TensorFlow wheel.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ReinsError } from "../../core/errors.js";
import { installOnce, runNpm, runTool } from "../../core/install.js";
import { cachePath } from "../../core/package.js";
import type { Reporter } from "../../core/reporter.js";

export type Build = "cuda" | "cpu";

/** Runs `pip install` with these arguments, from a virtual environment that it makes in `folder`. */
export type Pip = (folder: string, pipArguments: string[]) => Promise<void>;

export const bindingFile = "tfjs_binding.node";

const version = "2.22.1";
const libraries = ["libtensorflow_cc.so.2", "libtensorflow_framework.so.2"];
const npmPackages = ["@tensorflow/tfjs-node-gpu@4.22.0", "node-api-headers@1.9.0"];
/** What the wheel's `and-cuda` extra asks for. */
const cudaVersions = {
  cublas: "12.9.3.13",
  "cuda-cupti": "12.9.79",
  "cuda-nvcc": "12.9.86",
  "cuda-nvrtc": "12.9.86",
  "cuda-runtime": "12.9.79",
  cudnn: "9.30.0.48",
  cufft: "11.4.1.4",
  curand: "10.3.10.19",
  cusolver: "11.7.5.82",
  cusparse: "12.5.10.65",
  nccl: "2.32.7",
  nvjitlink: "12.9.86",
  nvshmem: "3.9.1",
};
const wheels: Record<Build, readonly string[]> = {
  // On arm64, the wheel with the plain name is the one without CUDA.
  cpu: [`${process.arch === "x64" ? "tensorflow-cpu" : "tensorflow"}==${version}`],
  cuda: [`tensorflow==${version}`, ...Object.entries(cudaVersions).map(([name, pin]) => `nvidia-${name}-cu12==${pin}`)],
};
const platforms: Record<Build, readonly string[]> = { cpu: ["linux-x64", "linux-arm64"], cuda: ["linux-x64"] };

export function buildFolder(build: Build): string {
  const pins = createHash("sha256")
    .update([...npmPackages, ...wheels[build]].join())
    .digest("hex")
    .slice(0, 12);
  return resolve(cachePath("tensorflow", `${build}-${process.platform}-${process.arch}-${pins}`));
}

/** The build that the engine uses. The CUDA one also runs on the CPU, so it comes first. */
export function installedBuild(): Build | undefined {
  return (["cuda", "cpu"] as const).find((build) => existsSync(buildFolder(build)));
}

/** The binding uses Node's stable interface, so one installation serves every version of Node. */
export async function installTensorflow(build: Build, pip: Pip, report?: Reporter): Promise<string> {
  const platform = `${process.platform}-${process.arch}`;
  if (!platforms[build].includes(platform)) {
    throw new ReinsError(
      `TensorFlow's ${build} build is for ${platforms[build].join(" and ")}, and this is ${platform}. ` +
        "Use the webgpu engine for a GPU here.",
    );
  }
  return installOnce(buildFolder(build), async (folder) => {
    const work = join(folder, "work");
    mkdirSync(work);
    const compiler = process.env.CXX || "c++";
    const tool = { cwd: work, env: { ...process.env, TMPDIR: work } };
    await runTool(compiler, ["--version"], {
      ...tool,
      failure:
        "TensorFlow's binding needs a C++ compiler. Name one in CXX, or on Debian or Ubuntu: sudo apt install g++",
    });

    report?.(`Installing TensorFlow ${version}, ${build} build, in ${buildFolder(build)}`);
    // No Python code of theirs runs, so any Python's wheel will do, and none of its dependencies are needed.
    const options = [
      "--no-deps",
      "--no-compile",
      "--no-cache-dir",
      "--ignore-requires-python",
      "--python-version=3.12",
    ];
    await pip(join(work, "python"), [...options, "--target", folder, ...wheels[build]]);
    // Both archives unpack into package/. Installing them would fetch all of TensorFlow.js too.
    await runNpm(["pack", ...npmPackages], work);
    for (const archive of readdirSync(work).filter((name) => name.endsWith(".tgz"))) {
      await runTool("tar", ["-xzf", archive], { ...tool, failure: `Could not unpack ${archive}.` });
    }

    report?.("Compiling the binding");
    await runTool(compiler, compilerArguments(), { ...tool, failure: "Could not compile TensorFlow's binding." });
    const unneeded = readdirSync(join(folder, "tensorflow")).filter((name) => !libraries.includes(name));
    for (const path of [work, ...unneeded.map((name) => join(folder, "tensorflow", name))]) {
      rmSync(path, { recursive: true });
    }
  });
}

function compilerArguments(): string[] {
  return [
    ["-std=c++17", "-O1", "-w", "-shared", "-fPIC", "-Ipackage/include", "-I../tensorflow/include"],
    ["package/binding/tfjs_backend.cc", "package/binding/tfjs_binding.cc"],
    ["-L../tensorflow", ...libraries.map((library) => `-l:${library}`)],
    // The older kind of search path goes before LD_LIBRARY_PATH, which may hold another TensorFlow.
    ["-Wl,--disable-new-dtags,-rpath,$ORIGIN/tensorflow", "-o", join("..", bindingFile)],
  ].flat();
}
