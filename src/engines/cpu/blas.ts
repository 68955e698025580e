import koffi from "koffi";
import type { Product } from "./compile.js";
import type { Runner } from "./link.js";
import { matrixFrom } from "./matrix.js";

const [rowMajor, asStored, transposed] = [101, 111, 112];

/** Up to this many multiply-adds, OpenBLAS's AVX-512 kernels work in place instead of first repacking the operands. */
const mostSmallWork = 1e6;
const [tileColumns, mostTileDepth] = [32, 256];

/** Cuts a product into such tiles where that is quicker: where a tile's strip of the right operand stays in cache. */
export function smallTiles(product: Product): Product[] {
  const [rows, columns, depth] = product.sizes;
  const [a, b, out] = product.matrices;
  if (b.transposed || depth > mostTileDepth || rows * columns * depth <= mostSmallWork) return [product];
  const tileRows = 6 * Math.floor(mostSmallWork / (6 * tileColumns * depth));
  const tiles: Product[] = [];
  for (let left = 0; left < columns; left += tileColumns) {
    for (let top = 0; top < rows; top += tileRows) {
      const sizes = [Math.min(tileRows, rows - top), Math.min(tileColumns, columns - left), depth] as const;
      tiles.push({
        ...product,
        sizes,
        matrices: [matrixFrom(a, top, 0), matrixFrom(b, 0, left), matrixFrom(out, top, left)],
      });
    }
  }
  return tiles;
}

/** The OpenBLAS build of PyPI's `scipy-openblas32`, whose symbols carry a prefix, working on a WebAssembly memory. */
export class Blas {
  /** Such as "OpenBLAS 0.3.34 (SkylakeX)". */
  readonly name: string;
  /** Whether it works with AVX2, and nothing wider. Sparse code then beats it. */
  readonly usesAvx2: boolean;
  readonly #sgemm: (...args: (number | bigint)[]) => void;
  readonly #base: bigint;
  readonly #hasSmallKernels: boolean;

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
    this.usesAvx2 = /Haswell|Zen/.test(this.name);
    this.#hasSmallKernels = /SkylakeX|Cooperlake|SapphireRapids/.test(this.name);
    this.#sgemm = library.func(
      "void scipy_cblas_sgemm(int, int, int, int, int, int, float, void *, int, void *, int, float, void *, int)",
    );
    this.#base = koffi.address(new Uint8Array(memory.buffer, 0, 1));
  }

  readonly product = (product: Product): Runner => {
    const calls = (this.#hasSmallKernels ? smallTiles(product) : [product]).map((tile) => this.#call(tile));
    return () => {
      for (let index = 0; index < calls.length; index++) calls[index]();
    };
  };

  readonly native = (address: bigint): Runner => {
    const run = koffi.decode(address, koffi.proto("void", [])) as () => void;
    return () => run();
  };

  #call({ sizes: [rows, columns, depth], matrices }: Product): () => void {
    const sgemm = this.#sgemm;
    const [orderA, orderB] = matrices.map((matrix) => (matrix.transposed ? transposed : asStored));
    const [a, b, out] = matrices.map(({ address }) => this.#base + BigInt(address));
    const [leadA, leadB, leadOut] = matrices.map(({ leading }) => leading);
    return () => sgemm(rowMajor, orderA, orderB, rows, columns, depth, 1, a, leadA, b, leadB, 0, out, leadOut);
  }
}
