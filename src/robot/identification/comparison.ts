import type { JointLimits, Limits } from "../../core/limits.js";
import { longestDelaySeconds, measuredOver, type Move, type Replayed, simulatedOver, sizeOf } from "./moves.js";
import { deviation, difference, regress, rms } from "./series.js";

/** For a joint whose size is 1. It is above what a healthy hobby arm shows at rest. */
export const leastMotion = 0.01;
/** A joint follows a path if no more than this share of its motion is left over. */
const mostUnexplained = 0.35;
/** A rough match at a few ticks and delays, which any joint that follows a path passes. */
const glance = { ticks: 256, delays: 50, mostUnexplained: 0.7 };

/** How well measurements are explained by one simulated joint, scaled, shifted and `lateSeconds` behind. */
interface Match {
  readonly lateSeconds: number;
  readonly simulated: Float64Array;
  readonly scale: number;
  readonly rest: number;
}

function delaysToTry(count: number): number[] {
  return Array.from({ length: count }, (_, at) => (at / count) * longestDelaySeconds);
}

function glimpseOf(values: Float64Array): Float64Array {
  const length = Math.min(glance.ticks, values.length);
  return new Float64Array(length).map((_, at) => values[Math.floor((at * values.length) / length)]);
}

/** One joint's measurements, beside the simulation. */
export class Comparison {
  readonly measured: Float64Array;
  readonly joint: JointLimits;
  readonly size: number;
  /** With its own simulated self: as it is, and at the delay that suits best. */
  readonly prompt: Match;
  readonly own: Match;
  readonly followsOwn: boolean;
  /** From its own simulated self. */
  readonly distance: number;
  #glimpses: Float64Array[] | undefined;

  constructor(
    private readonly moves: readonly Move[],
    private readonly paths: Replayed,
    limits: Limits,
    readonly index: number,
  ) {
    this.joint = limits.joints[index];
    this.size = sizeOf(this.joint);
    this.measured = measuredOver(moves, index);
    this.prompt = this.#matchAt(index, 0);
    const best = this.bestMatch(index);
    // On a steady ramp any delay fits as well as none, and half a swing's delay looks like a flipped sign.
    this.own = best.rest < 0.7 * this.prompt.rest ? best : this.prompt;
    this.followsOwn = this.follows(this.own);
    this.distance = this.distanceFrom(this);
  }

  #matchAt(source: number, lateSeconds: number): Match {
    const simulated = simulatedOver(this.moves, this.paths, source, lateSeconds);
    const { scale, rest } = regress(simulated, this.measured);
    return { lateSeconds, simulated, scale, rest: rms(rest) };
  }

  /** The first that is nearly the best, since a motion that repeats fits again a period later. */
  bestMatch(source: number): Match {
    const delays = delaysToTry(200);
    const rests = delays.map((delay) => this.#matchAt(source, delay).rest);
    const goodEnough = 1.5 * Math.min(...rests) + 0.001 * this.size;
    let at = rests.findIndex((rest) => rest <= goodEnough);
    while (rests[at + 1] < rests[at]) at++;
    return this.#matchAt(source, delays[at]);
  }

  /** Spares most pairs of joints a `bestMatch`, whose time grows with the recording. */
  mayFollow(other: Comparison): boolean {
    other.#glimpses ??= delaysToTry(glance.delays).map((delay) =>
      glimpseOf(simulatedOver(this.moves, this.paths, other.index, delay)),
    );
    const measured = glimpseOf(this.measured);
    const mostRest = glance.mostUnexplained * deviation(measured);
    return other.#glimpses.some((simulated) => rms(regress(simulated, measured).rest) <= mostRest);
  }

  follows({ simulated, rest }: Match): boolean {
    return deviation(simulated) > leastMotion * this.size && rest < mostUnexplained * deviation(this.measured);
  }

  /** The root mean square distance from a simulated joint, with nothing adjusted. */
  distanceFrom(other: Comparison): number {
    return rms(difference(this.measured, other.prompt.simulated));
  }
}
