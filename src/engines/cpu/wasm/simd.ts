// WebAssembly's 128-bit instructions. Only exactly specified ones are used, so every machine gives the same bits.
import { i32, unsigned } from "./assembler.js";
import type { Code } from "./assembler.js";

export const lanes = 4;
export const floatBytes = 4;

function instruction(opcode: number): (...operands: Code[]) => Code {
  return (...operands) => [operands, 0xfd, unsigned(opcode)];
}

export const f32x4 = {
  const: (value: number): Code => i32x4.const(...new Int32Array(new Float32Array(lanes).fill(value).buffer)),
  fromIntegers: instruction(250),
  eq: instruction(65),
  lt: instruction(67),
  gt: instruction(68),
  ge: instruction(70),
  nearest: instruction(106),
  abs: instruction(224),
  neg: instruction(225),
  sqrt: instruction(227),
  add: instruction(228),
  sub: instruction(229),
  mul: instruction(230),
  div: instruction(231),
  min: instruction(232),
  max: instruction(233),
  /** One machine instruction where `min` takes eight, but NaN passes through from the first operand only. */
  quickMin: instruction(234),
  quickMax: instruction(235),
};

export const i32x4 = {
  const: (...words: number[]): Code => [0xfd, 12, [...new Uint8Array(Int32Array.from(words).buffer)]],
  splat: instruction(17),
  firstLane: (vector: Code): Code => [vector, 0xfd, 27, 0],
  shiftLeft: (vector: Code, bits: number): Code => instruction(171)(vector, i32.const(bits)),
  shiftRightSigned: (vector: Code, bits: number): Code => instruction(172)(vector, i32.const(bits)),
  shiftRight: (vector: Code, bits: number): Code => instruction(173)(vector, i32.const(bits)),
  add: instruction(174),
  sub: instruction(177),
  mul: instruction(181),
};

export const v128 = {
  and: instruction(78),
  xor: instruction(81),
  select: (mask: Code, whereSet: Code, elsewhere: Code): Code => instruction(82)(whereSet, elsewhere, mask),
  permute: (vector: Code, order: readonly number[]): Code => [
    instruction(13)(vector, vector),
    order.map((lane) => [0, 1, 2, 3].map((byte) => lane * floatBytes + byte)),
  ],
};

/** Floats in memory: the first is at byte `pointer + offset`, and the rest follow `stride` floats apart. */
export interface Run {
  readonly pointer: Code;
  readonly offset: number;
  readonly stride: number;
}

function access(opcode: number, { pointer, offset, stride }: Run, lane: number, ...operands: Code[]): Code {
  return [instruction(opcode)(pointer, operands), 2, unsigned(offset + lane * stride * floatBytes)];
}

/** The first `count` lanes. The others hold junk; every array is padded so that it can be read. */
export function load(run: Run, count = lanes): Code {
  if (run.stride === 1) return access(0, run, 0);
  let vector = access(9, run, 0);
  for (let lane = 1; lane < count && run.stride !== 0; lane++) vector = [access(86, run, lane, vector), lane];
  return vector;
}

/** Writes the first `count` lanes. `vector` is evaluated once per lane, so it should be a local. */
export function store(run: Run, vector: Code, count = lanes): Code {
  if (run.stride === 1 && count === lanes) return access(11, run, 0, vector);
  return Array.from({ length: count }, (_, lane) => [access(90, run, lane, vector), lane]);
}

/** The lane counts of the vectors that cover `floats` floats, such as [4, 4, 1] for 9. */
export function laneCounts(floats: number): number[] {
  return Array.from({ length: Math.ceil(floats / lanes) }, (_, index) => Math.min(lanes, floats - index * lanes));
}
