// When part of CUDA is missing, TensorFlow only logs a warning and uses the CPU. This finds out which part.
import { join } from "node:path";
import koffi from "koffi";
import { messageOf } from "../../core/errors.js";

export type GpuSearch = { readonly name: string } | { readonly missing: string };

const driverLibrary = "libcuda.so.1";
/** CUDA 12.0, as the driver counts. */
const leastDriverVersion = 12_000;

/** Each comes after those that it needs. */
const libraries = [
  "cuda_runtime/lib/libcudart.so.12",
  "nvjitlink/lib/libnvJitLink.so.12",
  "cuda_nvrtc/lib/libnvrtc.so.12",
  "cublas/lib/libcublasLt.so.12",
  "cublas/lib/libcublas.so.12",
  "cufft/lib/libcufft.so.11",
  "cusparse/lib/libcusparse.so.12",
  "cusolver/lib/libcusolver.so.11",
  "cudnn/lib/libcudnn.so.9",
];

/** A library is unloaded once nothing refers to it. */
const loaded = new Map<string, ReturnType<typeof koffi.load>>();

function load(path: string): ReturnType<typeof koffi.load> {
  if (!loaded.has(path)) loaded.set(path, koffi.load(path));
  return loaded.get(path)!;
}

/** Asks the NVIDIA driver for its first GPU. */
export function findGpu(): GpuSearch {
  let driver;
  try {
    driver = load(driverLibrary);
  } catch {
    return { missing: `the NVIDIA driver (${driverLibrary}) is not installed` };
  }
  const [version, device, name] = [new Int32Array(1), new Int32Array(1), Buffer.alloc(256)];
  driver.func("int cuDriverGetVersion(void *)")(version);
  if (version[0] < leastDriverVersion) {
    return {
      missing: `the NVIDIA driver is for CUDA ${Math.floor(version[0] / 1000)}, and CUDA 12 needs 525 or later`,
    };
  }
  const status = (driver.func("int cuInit(uint)")(0) ||
    driver.func("int cuDeviceGet(void *, int)")(device, 0) ||
    driver.func("int cuDeviceGetName(void *, int, int)")(name, name.length, device[0])) as number;
  if (status !== 0) {
    return {
      missing: `the NVIDIA driver offers no GPU (CUDA error ${status}; see nvidia-smi and CUDA_VISIBLE_DEVICES)`,
    };
  }
  return { name: name.toString("utf8", 0, name.indexOf(0)) };
}

/** Loads the build's own CUDA libraries first, so that TensorFlow gets them and not the system's. Says what is amiss. */
export function loadCudaLibraries(folder: string): string | undefined {
  for (const library of libraries) {
    const path = join(folder, "nvidia", library);
    try {
      load(path);
    } catch (error) {
      return `${path} does not load (${messageOf(error)}). Delete ${folder} and run: reins setup tensorflow`;
    }
  }
  return undefined;
}
