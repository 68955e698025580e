// Makes one joint's limits out of all that the files claim for it.
import type { JointMode, Range } from "../../core/limits.js";
import { likeliestLargestAngle } from "../description/joint.js";
import type { Claim, ClaimedJoint, Limit } from "./claims.js";

/** A value for the robot file, and where it came from. `chosen` marks one that no file gave. */
export interface Entry<Value = unknown> {
  readonly value: Value;
  readonly reason: string;
  readonly chosen?: boolean;
}

export interface MergedLimits {
  readonly position: Entry<Range | "continuous">;
  readonly velocity: Entry<number>;
  readonly acceleration: Entry<number>;
  readonly jerk?: Entry<number>;
  readonly effort?: Entry<number>;
  readonly effortRate?: Entry<number>;
}

/** About a person's unhurried gesture. */
const cautiousVelocity = { rad: 1, m: 0.1 };

/** `scales` multiply what the files state, as MoveIt's scaling factors do. */
export function mergeLimits(
  joint: ClaimedJoint,
  unit: "rad" | "m",
  mode: JointMode,
  scales: Partial<Record<Limit, number>>,
): MergedLimits {
  const least = (limit: Limit, usable = (value: number) => value > 0): Entry<number> | undefined => {
    const scale = scales[limit] ?? 1;
    const claim = tightest(
      joint.claims.filter(({ value }) => usable(value * scale)),
      limit,
    );
    if (!claim) return undefined;
    const reason = scale === 1 ? claim.source : `${claim.source}: ${roundDown(claim.value)} scaled by ${scale}`;
    return { value: roundDown(claim.value * scale), reason };
  };

  const velocity = least("velocity", (value) => !isPlaceholder(value)) ?? {
    value: cautiousVelocity[unit],
    reason: `a cautious speed, as ${describeMissing(tightest(joint.claims, "velocity"))}`,
    chosen: true,
  };
  const acceleration = least("acceleration") ?? {
    value: Math.max(2 * velocity.value, 4 * cautiousVelocity[unit]),
    reason: "it stops within half a second, as no file gives an acceleration",
    chosen: true,
  };
  const effort = least("effort");
  const common = { position: mergeRange(joint, unit), velocity, acceleration };
  if (mode !== "effort") return { ...common, jerk: least("jerk"), effort };

  if (!effort) throw joint.error("it is commanded by effort, but no file gives its greatest effort.");
  const reason = "a guess: in effort mode this must be what full effort gives, so measure it before use";
  return {
    ...common,
    acceleration: { value: acceleration.value, reason, chosen: true },
    effort,
    effortRate: { value: roundDown(10 * effort.value), reason: "full effort in a tenth of a second", chosen: true },
  };
}

function tightest(claims: readonly Claim[], limit: Limit): Claim | undefined {
  const sign = limit === "low" ? -1 : 1;
  return claims.filter((claim) => claim.limit === limit).sort((a, b) => sign * (a.value - b.value))[0];
}

/** What exporters and people write for a speed that they do not know. */
function isPlaceholder(velocity: number): boolean {
  return velocity <= 0 || velocity === 10 || velocity >= 100;
}

function describeMissing(claim: Claim | undefined): string {
  return claim ? `the ${claim.value} in ${claim.source} looks like a placeholder` : "no file gives one";
}

function mergeRange(joint: ClaimedJoint, unit: "rad" | "m"): MergedLimits["position"] {
  const low = tightest(joint.claims, "low");
  const high = tightest(joint.claims, "high");
  if (!low && !high && joint.endless) return { value: "continuous", reason: "it turns without end" };
  if (!low || !high) {
    throw joint.error(
      "no file gives both ends of its range, and Reins never leaves a joint unlimited. Give a model that has them, " +
        "or a joint_limits.yaml with min_position and max_position.",
    );
  }
  const value: Range = [-roundDown(-low.value) + 0, roundDown(high.value)];
  if (value[0] >= value[1]) {
    throw joint.error(`it has no room: from ${value[0]} (${low.source}) to ${value[1]} (${high.source}).`);
  }
  if (unit === "rad" && Math.max(-value[0], value[1]) > likeliestLargestAngle) {
    throw joint.error(
      `its range of ${value[0]} to ${value[1]} rad (${high.source}) is over two turns. If degrees were meant, ` +
        'convert them; in a joint_limits.yaml, write "!degrees" before each. If not, give a narrower range there.',
    );
  }
  return { value, reason: [...new Set([low.source, high.source])].join("; ") };
}

/** To six decimals, and never to a looser limit, rounding's own error aside. */
function roundDown(value: number): number {
  return Math.floor(value * 1e6 + 1e-3) / 1e6;
}
