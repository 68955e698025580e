// The few x86-64 instructions that sparse products need. Vectors are 256 bits wide, and operands go destination first.

/** The general registers that a System V function may overwrite, by their numbers. */
export const scratchRegisters = [0, 1, 2, 6, 7, 8, 9, 10, 11] as const;

/** A register's number, or the memory at a general register plus a count of bytes. */
export type Operand = number | readonly [base: number, bytes: number];

const conditions = { below: 0x82, notBelow: 0x83, notZero: 0x85 };

/** A VEX instruction's opcode map, whether it has the prefix 0x66, and its opcode. */
const vectorOpcodes = {
  load: [1, 0, 0x10],
  store: [1, 0, 0x11],
  interleaveLow: [1, 0, 0x14],
  interleaveHigh: [1, 0, 0x15],
  signBits: [1, 0, 0x50],
  xor: [1, 0, 0x57],
  add: [1, 0, 0x58],
  compare: [1, 0, 0xc2],
  shuffle: [1, 0, 0xc6],
  shiftIntegers: [1, 1, 0x72],
  addIntegers: [1, 1, 0xfe],
  permute: [2, 1, 0x16],
  broadcast: [2, 1, 0x18],
  multiplyAdd: [2, 1, 0xb8],
  insertHalf: [3, 1, 0x18],
} as const;

function littleEndian(value: number | bigint, length: number): number[] {
  return Array.from({ length }, (_, index) => Number((BigInt(value) >> BigInt(8 * index)) & 0xffn));
}

function registerOf(operand: Operand): number {
  return typeof operand === "number" ? operand : operand[0];
}

export class Assembler {
  readonly bytes: number[] = [];

  /** `first` is the instruction's middle operand, or 0 where it has none. A store's `target` is the vector stored. */
  vector(
    name: keyof typeof vectorOpcodes,
    target: number,
    first: number,
    second: Operand,
    ...immediate: number[]
  ): void {
    const [map, prefix, opcode] = vectorOpcodes[name];
    const extensions = ((target >> 3) << 7) | ((registerOf(second) >> 3) << 5);
    this.bytes.push(0xc4, (extensions ^ 0xe0) | map, ((first ^ 15) << 3) | 4 | prefix, opcode);
    this.#operands(target, second);
    this.bytes.push(...immediate);
  }

  set(target: number, value: number | bigint): void {
    this.bytes.push(0x48 | (target >> 3), 0xb8 | (target & 7), ...littleEndian(value, 8));
  }

  load32(target: number, source: Operand): void {
    this.#general([0x8b], target, source, false);
  }

  load64(target: number, source: Operand): void {
    this.#general([0x8b], target, source);
  }

  store64(target: Operand, source: number): void {
    this.#general([0x89], source, target);
  }

  add(target: number, source: Operand): void {
    this.#general([0x03], target, source);
  }

  advance(target: number, bytes: number): void {
    this.#general([0x81], 0, target);
    this.bytes.push(...littleEndian(bytes, 4));
  }

  shiftLeft(target: number, bits: number): void {
    this.#general([0xc1], 4, target);
    this.bytes.push(bits);
  }

  countBits(target: number, source: number): void {
    this.bytes.push(0xf3);
    this.#general([0x0f, 0xb8], target, source);
  }

  /** Runs `body` so many times, at least once, counting down in `counter`. */
  repeat(counter: number, times: number, body: () => void): void {
    this.set(counter, times);
    const start = this.bytes.length;
    body();
    this.advance(counter, -1);
    this.#jump("notZero", start);
  }

  whileBelow(cursor: number, end: number, body: () => void): void {
    this.#general([0x3b], cursor, end);
    this.#jump("notBelow", 0);
    const start = this.bytes.length;
    body();
    this.#general([0x3b], cursor, end);
    this.#jump("below", start);
    this.bytes.splice(start - 4, 4, ...littleEndian(this.bytes.length - start, 4));
  }

  /** Clears the vectors' upper halves first, or the caller's SSE code would be slow. */
  leave(): void {
    this.bytes.push(0xc5, 0xf8, 0x77, 0xc3);
  }

  #jump(condition: keyof typeof conditions, target: number): void {
    this.bytes.push(0x0f, conditions[condition], ...littleEndian(target - (this.bytes.length + 6), 4));
  }

  #general(opcode: number[], register: number, other: Operand, wide = true): void {
    this.bytes.push((wide ? 0x48 : 0x40) | ((register >> 3) << 2) | (registerOf(other) >> 3), ...opcode);
    this.#operands(register, other);
  }

  #operands(register: number, other: Operand): void {
    const pair = ((register & 7) << 3) | (registerOf(other) & 7);
    if (typeof other === "number") this.bytes.push(0xc0 | pair);
    else if (other[1] >= -128 && other[1] < 128) this.bytes.push(0x40 | pair, ...littleEndian(other[1], 1));
    else this.bytes.push(0x80 | pair, ...littleEndian(other[1], 4));
  }
}
