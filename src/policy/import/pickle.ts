// Reads a Python pickle as plain data. Nothing in it is run: where Python would call something, this notes the call.

/** A name in a Python module, or what calling it would have made. */
export class PythonObject {
  /** What Python would have passed to `__setstate__`. */
  state: unknown;
  /** Set on it as on a dictionary. */
  readonly items = new Map<unknown, unknown>();

  constructor(
    /** Such as "collections.OrderedDict". */
    readonly name: string,
    readonly args: readonly unknown[] = [],
  ) {}

  /** An attribute of an ordinary instance. */
  field(name: string): unknown {
    return this.state instanceof Map ? this.state.get(name) : undefined;
  }
}

/** Tensors and arrays take a handful each, whatever their size. */
const mostOpcodes = 2_000_000;

function called(callee: unknown, args: unknown): PythonObject {
  if (!(callee instanceof PythonObject) || !Array.isArray(args)) throw new Error("a pickle in it is corrupt");
  return new PythonObject(callee.name, args);
}

function unsigned(bytes: Buffer): number {
  return bytes.reduceRight((high, byte) => high * 256 + byte, 0);
}

function signed(bytes: Buffer): number {
  return unsigned(bytes) - (bytes.at(-1)! >= 128 ? 256 ** bytes.length : 0);
}

class Reader {
  readonly #bytes: Buffer;
  readonly #stack: unknown[] = [];
  readonly #marks: number[] = [];
  readonly #memo = new Map<number, unknown>();
  #offset = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  read(): unknown {
    for (let count = 0; count < mostOpcodes; count++) {
      const opcode = this.#take(1).toString("latin1");
      if (opcode === ".") return this.#stack.pop();
      if (!this.#rearrange(opcode)) this.#stack.push(this.#make(opcode));
    }
    throw new Error(`a pickle in it has more than ${mostOpcodes} steps`);
  }

  /** Does an opcode that adds no value, if this is one. */
  #rearrange(opcode: string): boolean {
    const stack = this.#stack;
    if (opcode === "\x80")
      this.#take(1); // PROTO
    else if (opcode === "\x95")
      this.#take(8); // FRAME
    else if (opcode === "(") this.#marks.push(stack.length);
    else if (opcode === "0") stack.pop();
    else if (opcode === "1") this.#popMarked();
    else if (opcode === "q") this.#memo.set(this.#unsigned(1), stack.at(-1));
    else if (opcode === "r") this.#memo.set(this.#unsigned(4), stack.at(-1));
    else if (opcode === "\x94") this.#memo.set(this.#memo.size, stack.at(-1));
    else if (opcode === "a") this.#append(stack.splice(-1));
    else if (opcode === "e" || opcode === "\x90") this.#append(this.#popMarked());
    else if (opcode === "s") this.#setItems(stack.splice(-2));
    else if (opcode === "u") this.#setItems(this.#popMarked());
    else if (opcode === "b") {
      const [state, target] = [stack.pop(), stack.at(-1)];
      if (target instanceof PythonObject) target.state = state;
    } else return false;
    return true;
  }

  /** Lists, tuples and sets become arrays, dictionaries maps, and bytes buffers. */
  #make(opcode: string): unknown {
    const stack = this.#stack;
    // prettier-ignore
    switch (opcode) {
      case "N": return null;
      case "\x88": return true;
      case "\x89": return false;
      case "K": return this.#unsigned(1);
      case "M": return this.#unsigned(2);
      case "J": return this.#take(4).readInt32LE();
      case "\x8a": return signed(this.#sized(1));
      case "G": return this.#take(8).readDoubleBE();
      case "\x8c": return this.#sized(1).toString();
      case "X": return this.#sized(4).toString();
      case "C": return this.#sized(1);
      case "B": return this.#sized(4);
      case "\x8e": case "\x96": return this.#sized(8);
      case "]": case ")": case "\x8f": return [];
      case "\x85": return stack.splice(-1);
      case "\x86": return stack.splice(-2);
      case "\x87": return stack.splice(-3);
      case "t": case "\x91": return this.#popMarked();
      case "}": return new Map();
      case "h": return this.#memo.get(this.#unsigned(1));
      case "j": return this.#memo.get(this.#unsigned(4));
      case "c": return new PythonObject(`${this.#line()}.${this.#line()}`);
      case "\x93": return new PythonObject(stack.splice(-2).filter((part) => typeof part === "string").join("."));
      case "R": case "\x81": return called(...(stack.splice(-2) as [unknown, unknown]));
      case "Q": return stack.pop(); // A reference to data outside the pickle stands for itself.
      default: throw new Error(`a pickle in it has the unknown opcode ${opcode.charCodeAt(0)}`);
    }
  }

  #append(items: unknown[]): void {
    const target = this.#stack.at(-1);
    if (Array.isArray(target)) for (const item of items) target.push(item);
  }

  #setItems(pairs: unknown[]): void {
    const top = this.#stack.at(-1);
    const target = top instanceof PythonObject ? top.items : top;
    if (target instanceof Map) for (let at = 0; at < pairs.length; at += 2) target.set(pairs[at], pairs[at + 1]);
  }

  #popMarked(): unknown[] {
    return this.#stack.splice(this.#marks.pop() ?? 0);
  }

  #take(count: number): Buffer {
    if (count < 0 || this.#offset + count > this.#bytes.length) throw new Error("a pickle in it is cut short");
    return this.#bytes.subarray(this.#offset, (this.#offset += count));
  }

  #unsigned(size: number): number {
    return unsigned(this.#take(size));
  }

  #sized(lengthBytes: number): Buffer {
    return this.#take(this.#unsigned(lengthBytes));
  }

  #line(): string {
    return this.#take(this.#bytes.indexOf("\n", this.#offset) + 1 - this.#offset)
      .toString()
      .trim();
  }
}

/** Reads protocols 2 to 5. */
export function readPickle(bytes: Buffer): unknown {
  return new Reader(bytes).read();
}

export interface NumpyArray {
  /** Such as "f4". */
  readonly type: string;
  readonly values: readonly number[];
}

/** The numbers of a pickled NumPy array of floats, in row-major order. `what` names it in errors. */
export function numpyArray(pickled: unknown, what: string): NumpyArray {
  const { name = "", args = [], state } = pickled instanceof PythonObject ? pickled : {};
  const [, , stateType, isFortran, stateBytes] = Array.isArray(state) ? (state as unknown[]) : [];
  const [bytes, dtype, isRowMajor] = name.endsWith("._frombuffer")
    ? [args[0], args[1], args[3] === "C"]
    : [stateBytes, stateType, !isFortran];
  const type = dtype instanceof PythonObject ? dtype.args[0] : undefined;
  if (!(bytes instanceof Buffer) || !isRowMajor || (type !== "f4" && type !== "f8")) {
    throw new Error(`${what} is not an array of float32 or float64`);
  }
  return { type, values: [...new (type === "f4" ? Float32Array : Float64Array)(new Uint8Array(bytes).buffer)] };
}
