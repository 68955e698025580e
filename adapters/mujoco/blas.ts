import { adapterVenv, packagedFile, type PythonOptions } from "./venv.js";

/** The path of OpenBLAS's shared library, whose symbols begin with `scipy_`. Installs it in the cache on first use. */
export async function installBlas(options: PythonOptions = {}): Promise<string> {
  const venv = await adapterVenv("blas", options);
  return packagedFile(venv, "scipy_openblas32/lib", /^libscipy_openblas.*\.(so|dylib|dll)$/);
}
