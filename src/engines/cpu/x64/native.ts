import koffi from "koffi";
import type { Compiled, Instruction } from "../compile.js";
import { sparseProduct, suitsSparseCode, workspaceBytes, workspaceTables } from "./sparse-product.js";

const [readable, writable, executable] = [1, 2, 4];
const privateAndAnonymous = 0x22;

/** Memory outside the JavaScript heap, which every thread can reach by its address. */
class Mappings {
  readonly #system = koffi.load(null);
  readonly #mmap = this.#system.func("intptr_t mmap(void *, size_t, int, int, int, long)");
  readonly #memcpy = this.#system.func("void *memcpy(void *, const void *, size_t)");
  readonly #mprotect = this.#system.func("int mprotect(void *, size_t, int)");
  readonly #munmap = this.#system.func("int munmap(void *, size_t)");
  readonly #made: [address: bigint, bytes: number][] = [];

  /** Returns the address of `bytes` that start with `content`. They are never writable and executable at once. */
  add(content: ArrayBufferView, bytes: number, access: number): bigint {
    const address = BigInt(this.#mmap(null, bytes, readable | writable, privateAndAnonymous, -1, 0) as number);
    if (address === -1n) throw new Error(`Could not map ${bytes} bytes for the cpu engine (errno ${koffi.errno()})`);
    this.#made.push([address, bytes]);
    this.#memcpy(address, content, content.byteLength);
    if (this.#mprotect(address, bytes, access) === 0) return address;
    throw new Error(`The system refused to run the cpu engine's code (errno ${koffi.errno()})`);
  }

  readonly release = (): void => {
    for (const [address, bytes] of this.#made.splice(0)) this.#munmap(address, bytes);
  };
}

/** The same program with machine code for its sparse products. Call `release` once no thread can run it. */
export function withSparseProducts(compiled: Compiled): { compiled: Compiled; release: () => void } {
  const mappings = new Mappings();
  const memory = koffi.address(new Uint8Array(compiled.memory.buffer, 0, 1));
  const workspaces: bigint[] = [];
  const replaced = (instruction: Instruction, thread: number): Instruction => {
    if (instruction.kind !== "product" || !suitsSparseCode(instruction)) return instruction;
    workspaces[thread] ??= mappings.add(workspaceTables(), workspaceBytes, readable | writable);
    const code = sparseProduct(instruction, memory, workspaces[thread]);
    return { kind: "native", address: mappings.add(code, code.length, readable | executable) };
  };
  const graphs = compiled.graphs.map((threads) =>
    threads.map((instructions, thread) => instructions.map((instruction) => replaced(instruction, thread))),
  );
  return { compiled: { ...compiled, graphs }, release: mappings.release };
}
