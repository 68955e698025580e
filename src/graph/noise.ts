// Randomness in a graph is a pure function of seed, tick, stream and element, so it has no state to save and is the
// same on every engine and thread count. Engines reproduce these functions bit for bit.
import { scramble } from "../core/random.js";

/** What one run of a graph draws from, as a signed 32-bit number. */
export function noiseKey(seed: number, tick: number): number {
  return scramble(scramble(seed) + tick) | 0;
}

/** Row `index` of a `sample` node is table row `noiseBits(...) % count`. */
export function noiseBits(key: number, stream: number, index: number): number {
  return scramble(scramble(index + stream) ^ key);
}

/** Element `index` of a `noise` node. It takes 23 bits so as to be exact in float32, and is never 0 or 1. */
export function noiseUniform(key: number, stream: number, index: number): number {
  return ((noiseBits(key, stream, index) >>> 9) + 0.5) * 2 ** -23;
}
