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

export interface DraftJoint {
  readonly name: string;
  /** The robot file's keys, in order. */
  readonly entries: MergedLimits & {
    readonly mode?: Entry<JointMode>;
    readonly unit?: Entry<"rad" | "m">;
    readonly gripper?: Entry;
    readonly followingError?: Entry<number>;
  };
}

/** Slow enough to watch, and to reach the stop button in time. */
const cautiousVelocity = { rad: 1, m: 0.1 };

/** `scales` multiply what the files state, as MoveIt's scaling factors do. */
export function mergeLimits(
  joint: ClaimedJoint,
  unit: "rad" | "m",
  mode: JointMode,
  scales: Partial<Record<Limit, number>>,
): MergedLimits {
  // Files write 0 for a limit that is not set.
  const positive = joint.claims.filter(({ value }) => value > 0);
  const least = (limit: Limit): Entry<number> | undefined => {
    const scale = scales[limit] ?? 1;
    const claim = tightest(positive, limit);
    if (!claim) return undefined;
    const reason = scale === 1 ? claim.source : `${claim.source}: ${roundDown(claim.value)} scaled by ${scale}`;
    return { value: roundDown(claim.value * scale), reason };
  };

  const written = tightest(positive, "velocity")?.value;
  const stated = least("velocity");
  const unknown = written === undefined || isPlaceholder(written);
  const velocity =
    stated && !unknown
      ? stated
      : {
          value: Math.min(cautiousVelocity[unit], stated?.value ?? Infinity),
          reason: `a cautious speed, as ${stated ? `the stated ${written} looks like a placeholder` : "no file gives one"}`,
          chosen: true,
        };
  const acceleration = least("acceleration") ?? {
    value: Math.max(2 * velocity.value, 4 * cautiousVelocity[unit]),
    reason: "no file gives one, and this stops it within half a second",
    chosen: true,
  };
  let effort = least("effort");
  if (effort && unknown && effort.value === written) {
    effort = { ...effort, reason: "kept, but it looks like a placeholder, as the speed beside it does", chosen: true };
  }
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
  return velocity === 10 || velocity >= 50;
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
  const value: Range = [0 - roundDown(-low.value), roundDown(high.value)];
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
