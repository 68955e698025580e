// Levenberg and Marquardt's method, with bounds, and a weak prior that keeps what the data cannot tell where it was.
import type { Range } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { difference, rms } from "./series.js";

export interface Unknown {
  readonly start: number;
  readonly bounds: Range;
  /** A change that is small, and still shows in the errors. */
  readonly nudge: number;
  /** How far from `start` it might well be. */
  readonly spread: number;
}

export interface Estimate {
  readonly value: number;
  /** Its standard error. */
  readonly doubt: number;
}

/** The errors of several candidates at once, so that a simulator can run them side by side. */
type Errors = (candidates: number[][]) => Float64Array[] | Promise<Float64Array[]>;

const mostRounds = 20;
/** Errors of neighbouring ticks are alike, so this many count as one. */
const ticksAlike = 4;
/** No joint is known better than this, which keeps a perfect fit from dividing by zero. */
const leastError = 1e-4;

function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

/** By Gauss and Jordan. The matrix is positive definite, so it needs no pivoting. */
function inverse(matrix: readonly number[][]): number[][] {
  const rows = matrix.map((row, at) => [...row, ...row.map((_, column) => Number(column === at))]);
  for (let at = 0; at < rows.length; at++) {
    const pivot = rows[at].map((value) => value / rows[at][at]);
    rows.forEach((row, other) => {
      rows[other] = other === at ? pivot : row.map((value, column) => value - row[at] * pivot[column]);
    });
  }
  return rows.map((row) => row.slice(rows.length));
}

/** The cost at `values`, with its slope and curvature for a change of one spread in each unknown. */
async function survey(unknowns: readonly Unknown[], values: number[], errorsOf: Errors) {
  const nudges = unknowns.map(({ nudge, bounds }, at) => (values[at] + nudge > bounds[1] ? -nudge : nudge));
  const [errors, ...nudged] = await errorsOf([values, ...nudges.map((by, at) => values.with(at, values[at] + by))]);
  const variance = rms(errors) ** 2 + leastError ** 2;
  const weight = 1 / (ticksAlike * variance);
  const columns = nudged.map((each, at) =>
    difference(each, errors).map((by) => (by * unknowns[at].spread) / nudges[at]),
  );
  const strayed = unknowns.map(({ start, spread }, at) => (values[at] - start) / spread);
  return {
    values,
    cost: (errors.length / ticksAlike) * Math.log(variance) + dot(strayed, strayed),
    slope: columns.map((column, at) => weight * dot(column, errors) + strayed[at]),
    curvature: columns.map((a, row) => columns.map((b, column) => weight * dot(a, b) + Number(row === column))),
  };
}

/** The search goes downhill from `guess`. */
export async function fitLeastSquares(
  unknowns: readonly Unknown[],
  errorsOf: Errors,
  guess = unknowns.map(({ start }) => start),
): Promise<Estimate[]> {
  let best = await survey(unknowns, guess, errorsOf);
  for (let round = 0, caution = 1e-3; round < mostRounds && caution < 10; round++) {
    const { values, slope, curvature } = best;
    // One that is pressed against a bound stays out of the step, or the others would count on its moving.
    const isPinned = unknowns.map(({ bounds }, at) => values[at] === bounds[slope[at] > 0 ? 0 : 1]);
    const damped = curvature.map((row, at) => row.with(at, row[at] * (isPinned[at] ? 1e12 : 1 + caution)));
    const steps = inverse(damped).map((row) => -dot(row, slope));
    const longest = Math.max(1, ...steps.map(Math.abs));
    const next = unknowns.map(({ spread, bounds: [low, high] }, at) =>
      isPinned[at] ? values[at] : clamp(values[at] + (spread * steps[at]) / longest, low, high),
    );
    const tried = await survey(unknowns, next, errorsOf);
    const gained = best.cost - tried.cost;
    if (gained > 0) best = tried;
    if (Math.abs(gained) < 0.5 && caution <= 1e-3) break;
    caution *= gained > 0 ? 0.1 : 30;
  }
  const covariance = inverse(best.curvature);
  return best.values.map((value, at) => ({ value, doubt: unknowns[at].spread * Math.sqrt(covariance[at][at]) }));
}
