// WGSL lets a driver assume that nothing is NaN or infinite, and be rough with some functions. These definitions keep
// a divergence in sight, and are as accurate as the cpu engine's where learning depends on it.
import type { ElementwiseFunction } from "../../../graph/graph.js";

export const mathLibrary = /* wgsl */ `
// A number that the compiler cannot see through, and so can neither refuse nor fold away, as it would in x * 0.
fn opaque(bits: u32) -> f32 { return bitcast<f32>(bits | run.zero); }

fn isNan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

// The built-in ones may drop a NaN, and then one ReLU would hide it.
fn larger(a: f32, b: f32) -> f32 { return either(b, a, isNan(a) | (!isNan(b) & (a > b))); }
fn smaller(a: f32, b: f32) -> f32 { return either(b, a, isNan(a) | (!isNan(b) & (a < b))); }

// Chooses between bits, since a choice between floats can be turned back into the built-in max or min.
fn either(no: f32, yes: f32, condition: bool) -> f32 {
  return bitcast<f32>(select(bitcast<u32>(no), bitcast<u32>(yes), condition));
}

// The built-in one may be an 11-bit instruction, or one overflowed exponential divided by another, and may pass 1.
fn closeTanh(x: f32) -> f32 {
  let q = x * x;
  let series = x * (1.0 - q * (1.0 / 3 - q * (2.0 / 15 - q * (17.0 / 315 - q * (62.0 / 2835)))));
  let tail = exp(-2.0 * min(abs(x), 10.0));
  let far = sign(x) * (1.0 - 2.0 * tail / (1.0 + tail));
  return either(either(far, series, abs(x) < 0.25), x, isNan(x));
}

// Just below 1 the built-in one may come out positive, and normal noise takes the square root of its negative.
fn closeLog(x: f32) -> f32 {
  let s = (x - 1.0) / (x + 1.0);
  let q = s * s;
  let series = 2.0 * s * (1.0 + q * (1.0 / 3 + q * (1.0 / 5 + q / 7)));
  return either(either(log(x), series, abs(x - 1.0) < 0.25), sqrt(x), isNan(x) | (x < 0.0));
}

// The built-in one is promised to only 11 bits. cos x = sin(pi/2 - |x|), once x is within half a turn of zero.
fn closeCos(x: f32) -> f32 {
  let turns = x * ${1 / (2 * Math.PI)};
  let angle = (0.25 - abs(turns - round(turns))) * ${2 * Math.PI};
  let q = angle * angle;
  return angle * (1.0 - q * (1.0 / 6 - q * (1.0 / 120 - q * (1.0 / 5040 - q * (1.0 / 362880 - q / 39916800)))));
}

// As in core/random.ts and graph/noise.ts.
fn scramble(bits: u32) -> u32 {
  let once = (bits ^ (bits >> 16)) * 0x7feb352du;
  let twice = (once ^ (once >> 15)) * 0x846ca68bu;
  return twice ^ (twice >> 16);
}
fn noiseBits(stream: u32, index: u32) -> u32 { return scramble(scramble(index + stream) ^ run.key); }
fn noiseUniform(stream: u32, index: u32) -> f32 { return (f32(noiseBits(stream, index) >> 9) + 0.5) * 0x1p-23f; }
`;

export const functions: Record<ElementwiseFunction, (...operands: string[]) => string> = {
  neg: (x) => `-${x}`,
  abs: (x) => `abs(${x})`,
  exp: (x) => `exp(${x})`,
  log: (x) => `closeLog(${x})`,
  sqrt: (x) => `sqrt(${x})`,
  tanh: (x) => `closeTanh(${x})`,
  cos: (x) => `closeCos(${x})`,
  add: (a, b) => `${a} + ${b}`,
  sub: (a, b) => `${a} - ${b}`,
  mul: (a, b) => `${a} * ${b}`,
  div: (a, b) => `${a} / ${b}`,
  max: (a, b) => `larger(${a}, ${b})`,
  min: (a, b) => `smaller(${a}, ${b})`,
  greater: (a, b) => `f32(${a} > ${b})`,
  greaterEqual: (a, b) => `f32(${a} >= ${b})`,
  select: (condition, a, b) => `select(${a}, ${b}, ${condition} == 0.0)`,
};

export function literal(value: number): string {
  if (value !== 0 && Number.isFinite(value)) return `${value}f`;
  return `opaque(${new Uint32Array(Float32Array.of(value).buffer)[0]}u)`;
}
