import type { Compiled, Product } from "./compile.js";

export type Runner = (noiseKey: number) => void;

/** What instructions may need besides WebAssembly. A program for one thread and no BLAS needs neither. */
export interface Host {
  readonly product?: (product: Product) => Runner;
  readonly native?: (address: bigint) => Runner;
  readonly barrier?: Runner;
}

/** One thread's part of each graph, ready to call. Running one allocates nothing. */
export function link({ module, memory, graphs }: Compiled, thread: number, host: Host = {}): Runner[] {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  return graphs.map((threads) => {
    const steps = (threads.at(thread) ?? []).map((instruction) => {
      if (instruction.kind === "call") return exports[instruction.index] as Runner;
      if (instruction.kind === "native") return host.native!(instruction.address);
      return instruction.kind === "product" ? host.product!(instruction) : host.barrier!;
    });
    return (noiseKey) => {
      for (let index = 0; index < steps.length; index++) steps[index](noiseKey);
    };
  });
}
