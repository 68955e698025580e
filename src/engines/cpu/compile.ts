import { sizeOf } from "../../graph/graph.js";
import type { Program } from "../../graph/graph.js";
import type { Kernel, MatmulKernel } from "../../graph/kernels.js";
import { plan } from "../../graph/plan.js";
import type { Matrix } from "./matrix.js";
import { Memory } from "./memory.js";
import type { AddressOf } from "./memory.js";
import { partition } from "./partition.js";
import { markSparse } from "./sparsity.js";
import { assemble, WasmFunction } from "./wasm/assembler.js";
import { writeLoop } from "./wasm/loop.js";
import { writeMatmul } from "./wasm/matmul.js";
import { writeSample } from "./wasm/sample.js";
import { floatBytes } from "./wasm/simd.js";

export interface Product {
  readonly kind: "product";
  readonly sizes: readonly [rows: number, columns: number, depth: number];
  readonly matrices: readonly [a: Matrix, b: Matrix, out: Matrix];
  /** Whether most of `a` is expected to be zero. */
  readonly sparse: boolean;
}

export type Instruction =
  | { readonly kind: "call"; readonly index: number }
  | Product
  | { readonly kind: "native"; readonly address: bigint }
  | { readonly kind: "barrier" };

/** Plain data, which can be sent to a worker thread. */
export interface Compiled {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** By graph, then by thread. A graph runs on the first thread alone, or on all. */
  readonly graphs: readonly (readonly (readonly Instruction[])[])[];
  readonly threads: number;
}

export interface CompileOptions {
  /** Whether matrix products are left to a BLAS. */
  readonly blas: boolean;
  readonly mostThreads: number;
  /** A lower limit for a program whose graphs are all light. */
  readonly mostThreadsIfLight?: number | undefined;
  /** In multiply-adds. With less to do than this, a thread would lose more at barriers than it saves. */
  readonly leastWorkPerThread?: number;
}

/** In multiply-adds: about two milliseconds of a core. */
const mostLightWork = 1e8;

function products(
  { shape, a, b, out, sparse = false }: MatmulKernel & { sparse?: boolean },
  addressOf: AddressOf,
): Product[] {
  const [batches, rows, columns, depth] = shape;
  return Array.from({ length: batches }, (_, batch) => {
    const matrix = (view: typeof a, downAxis: number, acrossAxis: number): Matrix => {
      const transposed = view.strides[acrossAxis] !== 1;
      const address = addressOf(view) + batch * view.strides[0] * floatBytes;
      return { address, transposed, leading: view.strides[transposed ? acrossAxis : downAxis] };
    };
    const matrices = [matrix(a, 1, 3), matrix(b, 3, 2), matrix(out, 1, 2)] as const;
    return { kind: "product", sizes: [rows, columns, depth], matrices, sparse };
  });
}

function workOf(kernel: Kernel): number {
  return kernel.kind === "sample" ? kernel.shape[0] * kernel.shape[1] : sizeOf(kernel.shape);
}

/** Plans a program's memory, and turns each graph into a list of instructions for each thread. */
export function compile(program: Program, options: CompileOptions): { compiled: Compiled; memory: Memory } {
  const { blas, mostThreads, mostThreadsIfLight = mostThreads, leastWorkPerThread = 3e6 } = options;
  const plans = [...program.graphs.values()].map((graph) => plan(graph, { transposedRightOperand: blas }));
  const memory = new Memory(program.variables, plans);
  const functions: WasmFunction[] = [];

  const instructionsFor = (kernel: Kernel): Instruction[] => {
    if (kernel.kind === "matmul" && blas) return products(kernel, memory.addressOf);
    const fn = new WasmFunction();
    if (kernel.kind === "loop") writeLoop(fn, kernel, memory.addressOf);
    else if (kernel.kind === "matmul") writeMatmul(fn, kernel, memory.addressOf);
    else writeSample(fn, kernel, memory.addressOf);
    return [{ kind: "call", index: functions.push(fn) - 1 }];
  };

  const works = plans.map((kernels) => kernels.reduce((sum, kernel) => sum + workOf(kernel), 0));
  const usefulThreads = works.map((work) => work / leastWorkPerThread);
  const allowed = Math.max(...works) <= mostLightWork ? mostThreadsIfLight : mostThreads;
  const threads = Math.max(1, Math.min(allowed, Math.floor(Math.max(...usefulThreads))));
  const graphs = plans.map((kernels, index) => {
    const team = usefulThreads[index] >= 2 ? threads : 1;
    const phases = partition(markSparse(kernels), team, memory.addressOf);
    const barrier: Instruction[] = team > 1 ? [{ kind: "barrier" }] : [];
    return Array.from({ length: team }, (_, thread) =>
      phases.flatMap((phase) => [...phase[thread].flatMap(instructionsFor), ...barrier]),
    );
  });
  return { compiled: { module: assemble(functions, memory.pages), memory: memory.wasm, graphs, threads }, memory };
}
