import type { JointMode, Range } from "../../core/limits.js";
import type { ChartLayout } from "./content.js";

/** An imported recording knows no limits. */
export interface ShownJoint {
  readonly name: string;
  readonly unit: "rad" | "m";
  readonly mode: JointMode;
  readonly position?: Range | "continuous";
  readonly velocity?: number;
  readonly effort?: number;
}

function limitsOf(joint: ShownJoint): readonly number[] {
  const limit = joint[joint.mode];
  if (typeof limit === "number") return [-limit, limit];
  return typeof limit === "object" ? limit : [];
}

/** A joint is plotted in the quantity that it is commanded in. The columns are those of the lines. */
export function jointChart(joint: ShownJoint): ChartLayout {
  const { name, unit, mode } = joint;
  return {
    title: name,
    unit: { position: unit, velocity: `${unit}/s`, effort: unit === "rad" ? "N m" : "N" }[mode],
    xUnit: "s",
    limits: limitsOf(joint),
    decimals: 3,
    lines: [
      { label: "limited", colour: 1, style: "shade" },
      { label: "requested", colour: 1, style: "dashed" },
      { label: "applied", colour: 2 },
      { label: "measured", colour: 0 },
    ],
  };
}

export const timingChart: ChartLayout = {
  title: "Time between ticks",
  unit: "ms",
  xUnit: "s",
  lines: [{ label: "", colour: 0 }],
};
