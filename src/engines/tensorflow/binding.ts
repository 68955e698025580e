import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, ReinsError } from "../../core/errors.js";
import { bindingFile } from "./install.js";
import { modelTag } from "./model.js";
import type { Call } from "./model.js";
import { Type } from "./schema.js";

/** What the engine uses of tfjs-node-gpu's native binding. Tensors and models are known by number. */
export interface Binding {
  readonly TF_Version: string;
  isUsingGpuDevice(): boolean;
  createTensor(shape: number[], type: Type, values: Int32Array): number;
  tensorDataSync(tensor: number): Float32Array;
  deleteTensor(tensor: number): void;
  loadSavedModel(folder: string, tags: string): number;
  runSavedModel(model: number, feeds: number[], feedNames: string, resultNames: string): { id: number }[];
  deleteSavedModel(model: number): void;
}

/** TensorFlow reads its settings from the environment, once in a process. The user's own come first. */
export function loadBinding(folder: string, threads?: number): Binding {
  const { env } = process;
  env.TF_CPP_MIN_LOG_LEVEL ??= "3";
  // XLA does not use these operations, and their notice ignores the log level.
  env.TF_ENABLE_ONEDNN_OPTS ??= "0";
  // Otherwise it claims nearly all of the card's memory at once.
  env.TF_FORCE_GPU_ALLOW_GROWTH ??= "true";
  if (threads !== undefined) env.TF_NUM_INTRAOP_THREADS ??= String(threads);
  try {
    return createRequire(import.meta.url)(join(folder, bindingFile)) as Binding;
  } catch (cause) {
    const next = `Delete ${folder} and run: reins setup tensorflow`;
    throw new ReinsError(`Cannot load TensorFlow: ${messageOf(cause)}\n${next}`, { cause });
  }
}

/** A SavedModel that TensorFlow has loaded. */
export class LoadedModel {
  readonly #binding: Binding;
  #id: number | undefined;

  constructor(binding: Binding, savedModel: Uint8Array) {
    this.#binding = binding;
    const folder = mkdtempSync(join(tmpdir(), "reins-model-"));
    try {
      writeFileSync(join(folder, "saved_model.pb"), savedModel);
      this.#id = binding.loadSavedModel(folder, modelTag);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** Feeds are int32 because the binding would send any other type to the GPU and back before the call. */
  call({ feeds, result }: Call, values: readonly ArrayLike<number>[]): Float32Array {
    const binding = this.#binding;
    const tensors = values.map((list) => binding.createTensor([list.length], Type.int32, unaligned(list)));
    try {
      const [{ id }] = binding.runSavedModel(this.#id!, tensors, feeds.join(), result);
      tensors.push(id);
      return binding.tensorDataSync(id);
    } finally {
      for (const tensor of tensors) binding.deleteTensor(tensor);
    }
  }

  close(): void {
    if (this.#id !== undefined) this.#binding.deleteSavedModel(this.#id);
    this.#id = undefined;
  }
}

/** TensorFlow copies an unaligned array. It would borrow an aligned one, and might release it from another thread. */
function unaligned(values: ArrayLike<number>): Int32Array {
  const copy = new Int32Array(values.length + 1).subarray(1);
  copy.set(values);
  return copy;
}
