export interface Estimate {
  readonly mean: number;
  /** The 95% confidence interval of the mean. Null for a single value. */
  readonly interval: readonly [low: number, high: number] | null;
}

/** The chance that Student's t is within ±√freedom·tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4. */
function chanceWithin(angle: number, freedom: number): number {
  const odd = freedom % 2;
  let [sum, term] = [0, Math.cos(angle) ** odd];
  for (let power = odd; power <= freedom - 2; power += 2) {
    sum += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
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
  const mean = values.reduce((sum, value) => sum + value, 0) / count;
  if (count < 2) return { mean, interval: null };
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (count - 1);
  const reach = criticalT(count - 1) * Math.sqrt(variance / count);
  return { mean, interval: [mean - reach, mean + reach] };
}
