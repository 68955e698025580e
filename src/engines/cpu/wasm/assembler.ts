// Just enough of the WebAssembly binary format to write numeric loops.

/** Instruction bytes, nested freely. */
export type Code = number | readonly Code[];

const valueTypes = { i32: 0x7f, v128: 0x7b };

export function unsigned(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...unsigned(Math.floor(value / 128))];
}

function signed(value: number): number[] {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) + 128, ...signed(value >> 7)];
}

function flatten(code: Code, bytes: number[] = []): number[] {
  if (typeof code === "number") bytes.push(code);
  else for (const part of code) flatten(part, bytes);
  return bytes;
}

function sized(code: Code): Code {
  const bytes = flatten(code);
  return [unsigned(bytes.length), bytes];
}

function list(items: readonly Code[]): Code {
  return [unsigned(items.length), items];
}

export const i32 = {
  const: (value: number): Code => [0x41, signed(value | 0)],
  add: (a: Code, b: Code): Code => [a, b, 0x6a],
  mul: (a: Code, b: Code): Code => [a, b, 0x6c],
  remainder: (a: Code, b: Code): Code => [a, b, 0x70],
  max: (a: Code, b: Code): Code => [a, b, a, b, 0x4b, 0x1b],
  min: (a: Code, b: Code): Code => [a, b, a, b, 0x49, 0x1b],
  /** The float32 at a byte address plus `offset`, truncated; 0 if it is negative or NaN. */
  loadTruncated: (address: number, offset: Code): Code => [offset, 0x2a, 2, unsigned(address), 0xfc, 1],
};

export interface Local {
  readonly get: Code;
  set(value: Code): Code;
}

function local(index: number): Local {
  return { get: [0x20, unsigned(index)], set: (value) => [value, 0x21, unsigned(index)] };
}

/** A function of one argument, the noise key, that returns nothing. */
export class WasmFunction {
  readonly key = local(0).get;
  readonly #locals: number[] = [];
  readonly #prologue: Code[] = [];
  readonly #body: Code[] = [];
  readonly #invariants = new Map<string, Code>();

  emit(...code: Code[]): void {
    this.#body.push(code);
  }

  /** A new local, set to `value` at this point in the code. */
  local(type: keyof typeof valueTypes, value: Code): Local {
    const created = local(this.#locals.push(valueTypes[type]));
    this.emit(created.set(value));
    return created;
  }

  /** Computes a vector here, once, and returns code that fetches it. */
  keep(value: Code): Code {
    return this.local("v128", value).get;
  }

  /** Like `keep`, but computed before all loops. */
  invariant(value: Code): Code {
    const name = flatten(value).join();
    if (!this.#invariants.has(name)) {
      const created = local(this.#locals.push(valueTypes.v128));
      this.#prologue.push(created.set(value));
      this.#invariants.set(name, created.get);
    }
    return this.#invariants.get(name)!;
  }

  /** Runs what `body` emits `count` times. After each pass every cursor moves by its step; at the end it is put back. */
  repeat(count: number, cursors: readonly (readonly [Local, number])[], body: () => void): void {
    if (count === 1) body();
    if (count <= 1) return;
    const move = (times: number): Code =>
      cursors.map(([cursor, step]) => (step ? cursor.set(i32.add(cursor.get, i32.const(step * times))) : []));
    const remaining = this.local("i32", i32.const(count));
    this.emit(0x03, 0x40);
    body();
    this.emit(move(1), remaining.set(i32.add(remaining.get, i32.const(-1))), remaining.get, 0x0d, 0, 0x0b);
    this.emit(move(-count));
  }

  encode(): Code {
    return sized([list(this.#locals.map((type) => [1, type])), this.#prologue, this.#body, 0x0b]);
  }
}

/** A module that imports a shared `env.memory` and exports each function under its index. */
export function assemble(functions: readonly WasmFunction[], pages: number): WebAssembly.Module {
  const name = (text: string): Code => sized([...Buffer.from(text)]);
  const section = (id: number, items: readonly Code[]): Code => [id, sized(list(items))];
  const sharedMemory = [0x02, 0x03, unsigned(pages), unsigned(pages)];
  const signatures = functions.map(() => 0);
  const exports = functions.map((_, index) => [name(String(index)), 0x00, unsigned(index)]);
  const bodies = functions.map((fn) => fn.encode());
  const module = [
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(1, [[0x60, list([valueTypes.i32]), list([])]]),
    section(2, [[name("env"), name("memory"), sharedMemory]]),
    section(3, signatures),
    section(7, exports),
    section(10, bodies),
  ];
  return new WebAssembly.Module(Uint8Array.from(flatten(module)));
}
