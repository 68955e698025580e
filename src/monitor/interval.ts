import { mean, sum } from "../core/numbers.js";

export interface Estimate {
  readonly mean: number;
  /** The 95% confidence interval of the mean. Null for a single value. */
  readonly interval: readonly [low: number, high: number] | null;
}

/** The chance that Student's t is within ±√freedom·tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
function chanceWithin(angle: number, freedom: number): number {
  const odd = freedom % 2;
  let [series, term] = [0, Math.cos(angle) ** odd];
  for (let power = odd; power <= freedom - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}

function criticalT(freedom: number): number {
  let [low, high] = [0, Math.PI / 2];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (chanceWithin(middle, freedom) < 0.95) low = middle;
    else high = middle;
  }
  return Math.sqrt(freedom) * Math.tan(low);
}

/** Student's interval, which unlike a bootstrap stays honest for a handful of seeds. */
export function estimateMean(values: readonly number[]): Estimate {
  const count = values.length;
  const middle = mean(values);
  if (count < 2) return { mean: middle, interval: null };
  const variance = sum(values.map((value) => (value - middle) ** 2)) / (count - 1);
  const reach = criticalT(count - 1) * Math.sqrt(variance / count);
  return { mean: middle, interval: [middle - reach, middle + reach] };
}
