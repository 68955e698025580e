// A joint on its own, with no model: a delay, backlash, and then a lag of the second order.
import type { Limits } from "../../core/limits.js";
import { fitLeastSquares } from "./least-squares.js";
import { blankPath, delivered, longestDelaySeconds, measuredOver } from "./moves.js";
import { type Move, type Path, sampled, sizeOf } from "./moves.js";
import { joined, regress, rms } from "./series.js";

export interface Response {
  readonly delaySeconds: number;
  /** How far it trails a steady motion, beyond the delay. */
  readonly lagSeconds: number;
  /** Below 1 it overshoots. */
  readonly dampingRatio: number;
  readonly backlash: number;
  /** Once it has settled, it measures `offset` plus `scale` times its command. */
  readonly scale: number;
  readonly offset: number;
}

/** How the simulator's joints respond where the robot file names no model. */
export const plainResponse: Response = {
  delaySeconds: 0,
  lagSeconds: 0.01,
  dampingRatio: 1,
  backlash: 0,
  scale: 1,
  offset: 0,
};

export const mostBacklash = 0.2;
const stepSeconds = 0.004;
const halvings = 24;
/** A lag and a damping ratio. A joint that overshoots can pass for one with more delay, so both kinds are tried. */
const firstGuesses = [
  [0.03, 2],
  [0.06, 0.6],
];

/** What one step makes of an error and a speed: the exponential of the dynamics, by repeated squaring. */
function transition({ lagSeconds, dampingRatio }: Response): number[] {
  const stiffness = ((2 * dampingRatio) / lagSeconds) ** 2;
  const tiny = stepSeconds / 2 ** halvings;
  let [a, b, c, d] = [1, tiny, -stiffness * tiny, 1 - stiffness * lagSeconds * tiny];
  for (let count = 0; count < halvings; count++)
    [a, b, c, d] = [a * a + b * c, b * (a + d), c * (a + d), d * d + b * c];
  return [a, b, c, d];
}

export function respond(move: Move, joint: number, response: Response): Path {
  const path = blankPath(move, move.times[0], stepSeconds);
  const goals = delivered(move, joint, path, response.delaySeconds, response.backlash);
  const [a, b, c, d] = transition(response);
  let [value, speed] = [goals[0], 0];
  for (let step = 0; step < goals.length; step++) {
    path.values[step] = response.offset + response.scale * value;
    const error = value - goals[step];
    value = goals[step] + a * error + b * speed;
    speed = c * error + d * speed;
  }
  return path;
}

export async function fitResponse(moves: readonly Move[], limits: Limits, joint: number): Promise<Response> {
  const measured = measuredOver(moves, joint);
  const size = sizeOf(limits.joints[joint]);
  const shapeOf = ([delaySeconds, lag, ratio, backlash]: number[]): Response => {
    return { ...plainResponse, delaySeconds, lagSeconds: Math.exp(lag), dampingRatio: Math.exp(ratio), backlash };
  };
  const lineOf = (values: number[]): ReturnType<typeof regress> =>
    regress(joined(moves.map((move) => sampled(move, respond(move, joint, shapeOf(values))))), measured);

  const errorOf = (values: number[]): number => rms(lineOf(values).rest);
  const bestOf = (candidates: number[][]): number[] => {
    const errors = candidates.map(errorOf);
    return candidates[errors.indexOf(Math.min(...errors))];
  };

  const play = limits.joints[joint].mode === "position" ? mostBacklash * size : 0;
  const fits: number[][] = [];
  for (const shape of firstGuesses) {
    const [lag, ratio] = shape.map(Math.log);
    // The error has a dip wherever the moves resemble themselves, so the search starts from the deepest.
    const [delay] = bestOf(Array.from({ length: 25 }, (_, at) => [(at / 25) * longestDelaySeconds, lag, ratio, 0]));
    const estimates = await fitLeastSquares(
      [
        { start: delay, bounds: [0, longestDelaySeconds], nudge: 0.001, spread: 0.1 },
        { start: lag, bounds: [Math.log(0.001), Math.log(2)], nudge: 0.02, spread: 1.5 },
        { start: ratio, bounds: [Math.log(0.05), Math.log(10)], nudge: 0.02, spread: 1 },
        { start: 0, bounds: [0, play], nudge: 0.001 * size, spread: play ? 0.05 * size : 1e-9 },
      ],
      (candidates) => candidates.map((values) => lineOf(values).rest.map((error) => error / size)),
    );
    fits.push(estimates.map(({ value }) => value));
  }
  const values = bestOf(fits);
  const { scale, offset } = lineOf(values);
  return { ...shapeOf(values), scale, offset };
}
