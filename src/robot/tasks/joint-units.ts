import type { Unit } from "../../config/units.js";
import type { JointLimits } from "../../core/limits.js";

export function effortUnit({ unit }: JointLimits): Unit {
  return unit === "rad" ? "N*m" : "N";
}

export function commandUnit(joint: JointLimits): Unit {
  return ({ position: joint.unit, velocity: `${joint.unit}/s`, effort: effortUnit(joint) } as const)[joint.mode];
}
