import type { Reporter } from "../core/reporter.js";

export interface SetupOptions {
  /** Which TensorFlow. By default, the CUDA build if the NVIDIA driver offers a GPU. */
  readonly build?: "cuda" | "cpu";
  readonly report?: Reporter;
}

export interface SetupResult {
  readonly folder: string;
  /** For people: what was found when the part was tried. */
  readonly detail: string;
}

const installers = {
  tensorflow: async (options) => (await import("./setup-engines.js")).setUpTensorflow(options),
  webgpu: async (options) => (await import("./setup-engines.js")).setUpWebGpu(options),
  ray: async (options) => (await import("../../adapters/mujoco/index.js")).setUpRay(options),
} satisfies Record<string, (options: SetupOptions) => Promise<SetupResult>>;

export type SetupPart = keyof typeof installers;

export const setupParts = Object.keys(installers);

/** Installs an optional part in the user's cache, unless it is there already, and tries it. */
export function setUp(part: SetupPart, options: SetupOptions = {}): Promise<SetupResult> {
  return installers[part](options);
}
