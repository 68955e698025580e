import type { Range } from "../../core/limits.js";
import type { RecordedJoint } from "../recording/episode.js";

/** The units that a dataset's joints may be in. The last two are shares of a joint's travel. */
export const datasetUnits = ["rad", "deg", "m", "mm", "-100..100", "0..100"] as const;
export type DatasetUnit = (typeof datasetUnits)[number];

/** A value in SI units is `zero + step * value` for a value in a dataset. */
export interface Scale {
  readonly zero: number;
  readonly step: number;
}

const steps = { rad: 1, deg: Math.PI / 180, m: 1, mm: 0.001 };

/** `travel` is asked for only if the unit is a share of it. 0 in "0..100" is a gripper's shut end. */
export function scaleOf(unit: DatasetUnit, gripper: RecordedJoint["gripper"], travel: () => Range): Scale {
  if (unit !== "-100..100" && unit !== "0..100") return { zero: 0, step: steps[unit] };
  const [low, high] = travel();
  if (unit === "-100..100") return { zero: (low + high) / 2, step: (high - low) / 200 };
  const [shut, open] = gripper?.closes === "high" ? [high, low] : [low, high];
  return { zero: shut, step: (open - shut) / 100 };
}

export const unscaled: Scale = { zero: 0, step: 1 };

/** A scale, and the SI unit that it leads to. */
export interface JointScale extends Scale {
  readonly unit: RecordedJoint["unit"];
}
