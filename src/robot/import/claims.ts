import { basename } from "node:path";
import { InputError } from "../../core/errors.js";
import type { Range } from "../../core/limits.js";
import type { ModelJoint } from "../model/model.js";

export type Limit = "low" | "high" | "velocity" | "acceleration" | "jerk" | "effort";

/** One limit of one joint, as one file states it. */
export interface Claim {
  readonly limit: Limit;
  readonly value: number;
  /** For people: "arm.urdf:12". */
  readonly source: string;
}

/** What the files say of one joint. */
export interface ClaimedJoint {
  readonly name: string;
  readonly claims: readonly Claim[];
  /** Whether a file says that it turns without end. */
  readonly endless: boolean;
  /** An error that names the file and line at which the joint is written. */
  error(message: string): InputError;
}

export function claimsOfModel(joint: ModelJoint): ClaimedJoint {
  const { name, where, actuator } = joint;
  const source = basename(where);
  const ends = (range: Range | null | undefined, kind: string): [Limit, number | null, string][] => [
    ["low", range?.[0] ?? null, `${source}, ${kind}`],
    ["high", range?.[1] ?? null, `${source}, ${kind}`],
  ];
  const commanded = actuator?.commandRange;
  const stated: [Limit, number | null, string][] = [
    ...ends(joint.range, "hard stops"),
    ...ends(joint.softRange, "soft limits"),
    ...ends(actuator?.mode === "position" ? commanded : null, "actuator"),
    ["velocity", actuator?.mode === "velocity" && commanded ? Math.min(-commanded[0], commanded[1]) : null, source],
    ["velocity", joint.velocity, source],
    ["effort", joint.effort, source],
  ];
  return {
    name,
    claims: stated.flatMap(([limit, value, source]) =>
      Number.isFinite(value) ? { limit, value: value!, source } : [],
    ),
    endless: joint.endless,
    error: (message) => new InputError(`${where}: joint "${name}": ${message}`),
  };
}
