import { z } from "zod";
import type { Config } from "../../config/config.js";
import type { JointLimits, Range } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import type { TaskBuilder } from "./builder.js";
import { offsetKeys, offsetMapping } from "./offset-actions.js";
import type { TaskState } from "./state.js";
import { rateTargets } from "./steps.js";
import { tipMapping } from "./tip-action.js";

export const actionSchema = z.strictObject({
  joints: z.unknown().optional(),
  type: z.enum(["step", "absolute", "offset", "tip"]).default("step"),
});

/** How actions become commands. */
export interface Actions {
  /** The joints that the policy moves. Of the others, position joints hold and the rest are told zero. */
  readonly joints: readonly number[];
  /** An action is clipped to plus or minus this. */
  readonly limit: number;
  /** The default position of each joint that has one, by index. */
  readonly pose: ReadonlyMap<number, number>;
  /** One for each action. */
  readonly names: readonly string[];
  command(state: TaskState, action: Float32Array, wanted: Float64Array): void;
  /** Writes the action that would have asked for just the command that the gate let through. */
  achieved(state: TaskState, action: Float64Array): void;
}

function commandRange(joint: JointLimits): Range | "continuous" {
  if (joint.mode === "effort") return [-joint.effort, joint.effort];
  return joint.mode === "velocity" ? [-joint.velocity, joint.velocity] : joint.position;
}

function commandRateLimit(joint: JointLimits): number {
  if (joint.mode === "effort") return joint.effortRate;
  return joint.mode === "velocity" ? joint.acceleration : joint.velocity;
}

export function createActions(builder: TaskBuilder, written: Config): Actions {
  const { robot } = builder;
  const { type } = written.parse(actionSchema.loose().prefault({}));
  if (type !== "tip") written.parse(actionSchema.extend(type === "offset" ? offsetKeys : {}).optional());
  const joints = builder.joints(written.at("joints"), [...robot.joints.keys()]);
  const holds = Float64Array.from(robot.joints, ({ mode }) => Number(mode === "position"));
  const limits = builder.limitsOf(joints);
  const mapping = {
    step: () => stepMapping(joints, limits, 1 / robot.rate),
    absolute: () => absoluteMapping(joints, limits, written),
    offset: () => offsetMapping(joints, limits, written),
    tip: () => tipMapping(builder, joints, written),
  }[type]();
  const { limit = 1, pose = new Map<number, number>() } = mapping;
  const names = mapping.names ?? limits.map(({ name }) => name);
  return {
    joints,
    names,
    limit,
    pose,
    achieved: mapping.achieved,
    command(state, action, wanted) {
      for (let joint = 0; joint < holds.length; joint++) wanted[joint] = holds[joint] * state.command[joint];
      state.previousAction.set(state.action);
      for (let at = 0; at < names.length; at++) {
        state.action[at] = clamp(action[at], -limit, limit);
        // An infinity must reach the gate as something that it refuses.
        if (!Number.isFinite(action[at])) state.action[at] = NaN;
      }
      mapping.command(state, wanted);
    },
  };
}

export interface Mapping extends Partial<Pick<Actions, "limit" | "pose">> {
  /** The actions, where they are not the joints. */
  readonly names?: readonly string[];
  readonly command: (state: TaskState, wanted: Float64Array) => void;
  readonly achieved: Actions["achieved"];
}

/** An action is how fast the command changes, as a share of its rate limit. */
function stepMapping(joints: readonly number[], limits: readonly JointLimits[], periodSeconds: number): Mapping {
  const rateLimits = Float64Array.from(limits, commandRateLimit);
  const targetsFor = rateTargets(joints, limits, periodSeconds);
  const rates = new Float64Array(joints.length);
  return {
    command(state, wanted) {
      for (let at = 0; at < joints.length; at++) rates[at] = state.action[at] * rateLimits[at];
      targetsFor(state.command, rates, wanted);
    },
    achieved(state, action) {
      for (let at = 0; at < joints.length; at++) action[at] = state.commandRate[joints[at]] / rateLimits[at];
    },
  };
}

/** An action is the command itself, from the low end of its range to the high. */
function absoluteMapping(joints: readonly number[], limits: readonly JointLimits[], written: Config): Mapping {
  const ranges = limits.map((joint) => {
    const range = commandRange(joint);
    if (range === "continuous") throw written.at("type").error(`"${joint.name}" has no ends. Use "type: step".`);
    return range;
  });
  const middles = Float64Array.from(ranges, ([low, high]) => (low + high) / 2);
  const halves = Float64Array.from(ranges, ([low, high]) => (high - low) / 2);
  return {
    command(state, wanted) {
      for (let at = 0; at < joints.length; at++) wanted[joints[at]] = middles[at] + state.action[at] * halves[at];
    },
    achieved(state, action) {
      for (let at = 0; at < joints.length; at++) action[at] = (state.command[joints[at]] - middles[at]) / halves[at];
    },
  };
}
