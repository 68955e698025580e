import { messageOf, ReinsError } from "../../core/errors.js";
import type { Target } from "./compile.js";
import { loadDawn } from "./dawn.js";
import { floatBytes } from "./memory.js";

/** WebGPU's flags, which Dawn would otherwise have us make global. */
export const usage = { mapRead: 0x1, copyFrom: 0x4, copyTo: 0x8, uniform: 0x40, storage: 0x80 };

/** Every index is worked out when compiling, and workgroup memory is written before it is read. */
const dawnFlags = ["enable-dawn-features=disable_robustness,disable_workgroup_init"];
/** Some drivers address a binding with signed 32-bit bytes. */
const mostBankBytes = 2 ** 31 - 256;
/** About one for each compute unit of a large GPU. A smaller one just takes several turns. */
const busyGroups = 128;

/** Dawn ends, under any device that is still open, once its instance is collected. */
let instance: GPU | undefined;

/** A device that remembers its first failure. Whatever it holds after that cannot be trusted. */
export class Gpu {
  #failure: ReinsError | undefined;

  static async open(wanted: "auto" | "cpu" | "gpu"): Promise<Gpu> {
    const dawn = await loadDawn();
    instance ??= dawn.create(dawnFlags);
    const adapter = await instance.requestAdapter({
      powerPreference: "high-performance",
      forceFallbackAdapter: wanted === "cpu",
    });
    if (!adapter && wanted === "cpu") throw new ReinsError("WebGPU found no software rasteriser. Use --engine cpu.");
    if (!adapter) {
      const needs = "It needs the Vulkan loader (libvulkan.so.1) and a Vulkan driver for the GPU.";
      throw new ReinsError(
        `WebGPU found no adapter. ${process.platform === "linux" ? needs : "Update the GPU's driver."}`,
      );
    }
    const { description, device, isFallbackAdapter } = adapter.info;
    const name = [device, description].filter(Boolean).join(", ");
    if (isFallbackAdapter && wanted === "gpu") {
      throw new ReinsError(
        `WebGPU found only a software rasteriser (${name}), and no Vulkan, Metal or Direct3D driver for a GPU.`,
      );
    }
    const { maxBufferSize, maxStorageBufferBindingSize, maxStorageBuffersPerShaderStage } = adapter.limits;
    const { maxComputeWorkgroupStorageSize } = adapter.limits;
    const requiredLimits = {
      maxBufferSize,
      maxStorageBufferBindingSize,
      maxStorageBuffersPerShaderStage,
      maxComputeWorkgroupStorageSize,
    };
    return new Gpu(await adapter.requestDevice({ requiredLimits }), name, isFallbackAdapter);
  }

  private constructor(
    readonly device: GPUDevice,
    readonly name: string,
    readonly isSoftware: boolean,
  ) {
    void device.lost.then(({ message }) => this.fail(`was lost: ${message}`));
    device.addEventListener("uncapturederror", (event) => {
      event.preventDefault();
      this.fail(`failed: ${event.error.message}`);
    });
  }

  get target(): Target {
    const { maxBufferSize, maxStorageBufferBindingSize, maxStorageBuffersPerShaderStage } = this.device.limits;
    return {
      bankFloats: Math.floor(Math.min(maxBufferSize, maxStorageBufferBindingSize, mostBankBytes) / floatBytes),
      mostBanks: maxStorageBuffersPerShaderStage,
      busyGroups: this.isSoftware ? 1 : busyGroups,
    };
  }

  /** `what` goes on from "The GPU". Gives the first failure, which is the cause of any later one. */
  fail(what: string): ReinsError {
    return (this.#failure ??= new ReinsError(`The GPU (${this.name}) ${what.trim()}`));
  }

  check(): void {
    if (this.#failure) throw this.#failure;
  }

  /** Waits for the device, and throws if anything has gone wrong on it so far. */
  async settled<T>(work: Promise<T>): Promise<T> {
    const result = await work.catch((error: unknown) => Promise.reject(this.fail(`failed: ${messageOf(error)}`)));
    this.check();
    return result;
  }
}
