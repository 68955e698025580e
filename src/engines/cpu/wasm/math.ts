// The graph's elementwise functions on four lanes. The transcendental ones are within about 2e-7 of the true value.
import type { ElementwiseFunction } from "../../../graph/graph.js";
import type { Code, WasmFunction } from "./assembler.js";
import { f32x4, i32x4, v128 } from "./simd.js";

const { add, sub, mul, div } = f32x4;

export function float(fn: WasmFunction, value: number): Code {
  return fn.invariant(f32x4.const(value));
}

function integer(fn: WasmFunction, value: number): Code {
  return fn.invariant(i32x4.const(value, value, value, value));
}

/** `coefficients` start with the constant term. */
function polynomial(fn: WasmFunction, x: Code, coefficients: readonly number[]): Code {
  return coefficients.map((value) => float(fn, value)).reduceRight((higher, term) => add(mul(higher, x), term));
}

/** eˣ = 2ⁿ eʳ with |r| ≤ ln 2 / 2. It is 0 below -87.7 and infinite above 88.4. */
function exp(fn: WasmFunction, input: Code): Code {
  const x = fn.keep(f32x4.quickMin(f32x4.quickMax(input, float(fn, -88)), float(fn, 89)));
  // Adding 1.5 × 2²³ rounds to a whole number and leaves it, with the exponent's bias of 127, in the lowest bits.
  const shift = float(fn, 1.5 * 2 ** 23 + 127);
  const biased = fn.keep(add(mul(x, float(fn, Math.LOG2E)), shift));
  const n = fn.keep(sub(biased, shift));
  // ln 2 in two parts, the first short enough for its product with n to be exact.
  const coarse = 355 / 512;
  const r = fn.keep(sub(sub(x, mul(n, float(fn, coarse))), mul(n, float(fn, Math.LN2 - coarse))));
  const series = polynomial(fn, r, [1, 1, 1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720, 1 / 5040]);
  return mul(series, i32x4.shiftLeft(biased, 23));
}

/** ln x = n ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2ⁿ m with √½ ≤ m < √2. */
function log(fn: WasmFunction, x: Code): Code {
  const [zero, one] = [float(fn, 0), float(fn, 1)];
  const n = fn.keep(i32x4.shiftRightSigned(i32x4.sub(x, float(fn, Math.SQRT1_2)), 23));
  const m = fn.keep(i32x4.sub(x, i32x4.shiftLeft(n, 23)));
  const s = fn.keep(div(sub(m, one), add(m, one)));
  const series = mul(s, polynomial(fn, fn.keep(mul(s, s)), [2, 2 / 3, 2 / 5, 2 / 7, 2 / 9]));
  const usual = add(mul(f32x4.fromIntegers(n), float(fn, Math.LN2)), series);
  // The square root of a negative, infinite or NaN input is also its logarithm.
  const special = v128.select(f32x4.eq(x, zero), float(fn, -Infinity), f32x4.sqrt(x));
  return v128.select(v128.and(f32x4.gt(x, zero), f32x4.lt(x, float(fn, Infinity))), usual, special);
}

function tanh(fn: WasmFunction, x: Code): Code {
  return sub(float(fn, 1), div(float(fn, 2), add(exp(fn, add(x, x)), float(fn, 1))));
}

/** cos x = sin(π/2 - |x|), once x is within half a turn of zero. */
function cos(fn: WasmFunction, x: Code): Code {
  const turns = fn.keep(mul(x, float(fn, 1 / (2 * Math.PI))));
  const angle = fn.keep(mul(sub(float(fn, 0.25), f32x4.abs(sub(turns, f32x4.nearest(turns)))), float(fn, 2 * Math.PI)));
  const sineSeries = [1, -1 / 6, 1 / 120, -1 / 5040, 1 / 362880, -1 / 39916800];
  return mul(angle, polynomial(fn, fn.keep(mul(angle, angle)), sineSeries));
}

/** Operands must be locals, since they may be used more than once. */
export const vectorFunctions: Record<ElementwiseFunction, (fn: WasmFunction, ...operands: Code[]) => Code> = {
  exp,
  log,
  tanh,
  cos,
  neg: (_, x) => f32x4.neg(x),
  abs: (_, x) => f32x4.abs(x),
  sqrt: (_, x) => f32x4.sqrt(x),
  add: (_, a, b) => add(a, b),
  sub: (_, a, b) => sub(a, b),
  mul: (_, a, b) => mul(a, b),
  div: (_, a, b) => div(a, b),
  max: (_, a, b) => f32x4.max(a, b),
  min: (_, a, b) => f32x4.min(a, b),
  greater: (fn, a, b) => v128.and(f32x4.gt(a, b), float(fn, 1)),
  greaterEqual: (fn, a, b) => v128.and(f32x4.ge(a, b), float(fn, 1)),
  select: (fn, condition, a, b) => v128.select(f32x4.eq(condition, float(fn, 0)), b, a),
};

function scramble(fn: WasmFunction, bits: Code): Code {
  const folded = (value: Code, shift: number): Code => {
    const kept = fn.keep(value);
    return v128.xor(kept, i32x4.shiftRight(kept, shift));
  };
  const once = i32x4.mul(folded(bits, 16), integer(fn, 0x7feb352d));
  return folded(i32x4.mul(folded(once, 15), integer(fn, 0x846ca68b)), 16);
}

/** `noiseBits` of graph/noise.ts, for a vector of element numbers. */
export function noiseBits(fn: WasmFunction, stream: number, indices: Code): Code {
  return scramble(fn, v128.xor(scramble(fn, i32x4.add(indices, integer(fn, stream))), i32x4.splat(fn.key)));
}

/** `noiseUniform` of graph/noise.ts. */
export function noiseUniform(fn: WasmFunction, stream: number, indices: Code): Code {
  const whole = f32x4.fromIntegers(i32x4.shiftRight(noiseBits(fn, stream, indices), 9));
  return mul(add(whole, float(fn, 0.5)), float(fn, 2 ** -23));
}
