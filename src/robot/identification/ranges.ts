// From a fit to an experiment's `randomize`. A range is twice the fit's standard error either way, and never narrow,
// since a robot changes as it warms up and wears.
import type { Limits, Range } from "../../core/limits.js";
import { clamp, roughly } from "../../core/numbers.js";
import { jointRanges, type Randomization } from "../simulation/randomization.js";
import type { ModelFit } from "./model-fit.js";
import type { JointVariant } from "./model-replay.js";
import { longestDelaySeconds } from "./moves.js";
import { mostBacklash, plainResponse, type Response } from "./response.js";

const leastFactor = 1.25;
const mostFactor = 2;
/** About a quarter of a degree. */
const leastBacklashMargin = 0.004;

function rounded(low: number, high: number): Range {
  return [roughly(low), roughly(high)];
}

function between(low: number, high: number, margin: number, most: number): Range {
  return rounded(clamp(low - margin, 0, most), clamp(high + margin, 0, most));
}

function backlashRange(backlash: number, doubt = 0): Range {
  return between(backlash, backlash, Math.max(leastBacklashMargin, backlash / 2, 2 * doubt), mostBacklash);
}

/** A joint that was not fitted keeps the range that it had. */
function byJoint(
  limits: Limits,
  base: Randomization,
  key: Parameters<typeof jointRanges>[1],
  fitted: (joint: number) => Range | undefined,
): Record<string, Range> {
  const kept = jointRanges(base, key, limits);
  return Object.fromEntries(limits.joints.map(({ name }, joint) => [name, fitted(joint) ?? rounded(...kept[joint])]));
}

export function rangesAroundModel(
  limits: Limits,
  base: Randomization,
  { best, doubt }: ModelFit,
  hand: string | undefined,
): Partial<Randomization> {
  const factors = (key: keyof JointVariant) => (joint: number) => {
    const value = best.joints.get(joint)?.[key];
    if (value === undefined) return undefined;
    const factor = clamp(doubt.joints.get(joint)![key] ** 2, leastFactor, mostFactor);
    return rounded(value / factor, value * factor);
  };
  const { delaySeconds, payloadKg } = best;
  const mass = between(payloadKg, payloadKg, clamp(payloadKg / 4, 2 * doubt.payloadKg, payloadKg), 1000);
  return {
    delay: between(
      delaySeconds,
      delaySeconds,
      Math.max(0.5 / limits.rate, 2 * doubt.delaySeconds),
      longestDelaySeconds,
    ),
    ...(hand !== undefined && { payload: { mass, at: hand } }),
    gains: byJoint(limits, base, "gains", factors("gain")),
    damping: byJoint(limits, base, "damping", factors("damping")),
    friction: byJoint(limits, base, "friction", factors("friction")),
    backlash: byJoint(limits, base, "backlash", (joint) => {
      const fitted = best.joints.get(joint);
      return fitted && backlashRange(fitted.backlash, doubt.joints.get(joint)!.backlash);
    }),
  };
}

/** The joints of a robot with no model have a fixed lag, so the delay stands in for the rest of it. */
export function rangesAroundResponses(
  limits: Limits,
  base: Randomization,
  responses: ReadonlyMap<number, Response>,
): Partial<Randomization> {
  const late = [...responses.values()].map((it) => it.delaySeconds + it.lagSeconds - plainResponse.lagSeconds);
  return {
    delay: between(Math.min(...late), Math.max(...late), 0.5 / limits.rate, longestDelaySeconds),
    backlash: byJoint(limits, base, "backlash", (joint) => {
      const response = responses.get(joint);
      return response && backlashRange(response.backlash);
    }),
  };
}
