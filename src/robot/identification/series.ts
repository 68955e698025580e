// Arithmetic on columns of samples.
import { mean } from "../../core/numbers.js";

export function rms(values: Float64Array): number {
  return Math.sqrt(mean(values.map((value) => value * value)));
}

export function deviation(values: Float64Array): number {
  const middle = mean(values);
  return rms(values.map((value) => value - middle));
}

export function difference(from: Float64Array, taken: Float64Array): Float64Array {
  return from.map((value, at) => value - taken[at]);
}

export function joined(parts: readonly Float64Array[]): Float64Array {
  const whole = new Float64Array(parts.reduce((sum, { length }) => sum + length, 0));
  let used = 0;
  for (const part of parts) {
    whole.set(part, used);
    used += part.length;
  }
  return whole;
}

/** The straight line through `y` against `x`, and what it leaves unexplained. */
export function regress(x: Float64Array, y: Float64Array): { scale: number; offset: number; rest: Float64Array } {
  const [meanX, meanY] = [mean(x), mean(y)];
  let [squares, products] = [0, 0];
  for (let at = 0; at < x.length; at++) {
    squares += (x[at] - meanX) ** 2;
    products += (x[at] - meanX) * (y[at] - meanY);
  }
  const scale = squares > 1e-12 ? products / squares : 0;
  const offset = meanY - scale * meanX;
  return { scale, offset, rest: y.map((value, at) => value - offset - scale * x[at]) };
}
