import koffi from "koffi";
import type { Product } from "./compile.js";
import type { Runner } from "./link.js";

const [rowMajor, asStored, transposed] = [101, 111, 112];

/** The OpenBLAS build of PyPI's `scipy-openblas32`, whose symbols carry a prefix, working on a WebAssembly memory. */
export class Blas {
  /** Such as "OpenBLAS 0.3.34 (SkylakeX)". */
  readonly name: string;
  readonly #sgemm: (...args: (number | bigint)[]) => void;
  readonly #base: bigint;

  constructor(libraryPath: string, memory: WebAssembly.Memory) {
    // The engine's threads each make their own calls. OpenBLAS starts a pool of its own as it loads, unless told not to.
    const usersSetting = process.env.OPENBLAS_NUM_THREADS;
    process.env.OPENBLAS_NUM_THREADS = "1";
    const library = koffi.load(libraryPath);
    if (usersSetting === undefined) delete process.env.OPENBLAS_NUM_THREADS;
    else process.env.OPENBLAS_NUM_THREADS = usersSetting;
    library.func("void scipy_openblas_set_num_threads(int)")(1);

    const text = (symbol: string): string => library.func(`const char *scipy_openblas_get_${symbol}()`)() as string;
    this.name = `${/\S+ \d+\.\d+\.\d+/.exec(text("config"))?.[0]} (${text("corename")})`;
    this.#sgemm = library.func(
      "void scipy_cblas_sgemm(int, int, int, int, int, int, float, void *, int, void *, int, float, void *, int)",
    );
    this.#base = koffi.address(new Uint8Array(memory.buffer, 0, 1));
  }

  readonly product = ({ sizes: [rows, columns, depth], matrices }: Product): Runner => {
    const sgemm = this.#sgemm;
    const [orderA, orderB] = matrices.map((matrix) => (matrix.transposed ? transposed : asStored));
    const [a, b, out] = matrices.map(({ address }) => this.#base + BigInt(address));
    const [leadA, leadB, leadOut] = matrices.map(({ leading }) => leading);
    return () => sgemm(rowMajor, orderA, orderB, rows, columns, depth, 1, a, leadA, b, leadB, 0, out, leadOut);
  };
}
