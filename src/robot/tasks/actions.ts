import { z } from "zod";
import type { Config } from "../../config/config.js";
import type { JointLimits, Range } from "../../core/limits.js";
import type { TaskBuilder } from "./builder.js";
import type { TaskState } from "./state.js";

const actionSchema = z.strictObject({
  joints: z.unknown().optional(),
  type: z.enum(["step", "absolute"]).default("step"),
});

/** How actions from -1 to 1 become commands. */
export interface Actions {
  /** The joints that the policy moves. Of the others, position joints hold and the rest are told zero. */
  readonly joints: readonly number[];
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
  const { type } = written.parse(actionSchema.prefault({}));
  const joints = builder.joints(written.at("joints"), [...robot.joints.keys()]);
  const holds = Float64Array.from(robot.joints, ({ mode }) => Number(mode === "position"));
  const limits = builder.limitsOf(joints);
  const mapping =
    type === "step" ? stepMapping(joints, limits, 1 / robot.rate) : absoluteMapping(joints, limits, written);
  return {
    joints,
    achieved: mapping.achieved,
    command(state, action, wanted) {
      for (let joint = 0; joint < holds.length; joint++) wanted[joint] = holds[joint] * state.command[joint];
      state.previousAction.set(state.action);
      for (let at = 0; at < joints.length; at++) {
        state.action[at] = Math.min(1, Math.max(-1, action[at]));
        // An infinity must reach the gate as something that it refuses.
        if (!Number.isFinite(action[at])) state.action[at] = NaN;
      }
      mapping.command(state, wanted);
    },
  };
}

interface Mapping {
  readonly command: (state: TaskState, wanted: Float64Array) => void;
  readonly achieved: Actions["achieved"];
}

/** An action is how fast the command changes, as a share of its rate limit. */
function stepMapping(joints: readonly number[], limits: readonly JointLimits[], periodSeconds: number): Mapping {
  const rateLimits = Float64Array.from(limits, commandRateLimit);
  const braking = Float64Array.from(limits, (joint) => (joint.mode === "position" ? joint.acceleration : Infinity));
  const rampSeconds = Float64Array.from(limits, (joint) =>
    joint.mode === "position" && joint.jerk ? joint.acceleration / joint.jerk : 0,
  );
  return {
    command(state, wanted) {
      for (let at = 0; at < joints.length; at++) {
        const rate = state.action[at] * rateLimits[at];
        // The gate takes a target as a place to stop at, so to keep up a speed the target leads by the way to a stop.
        const secondsToStop = Math.abs(rate) / braking[at] + rampSeconds[at];
        wanted[joints[at]] = state.command[joints[at]] + rate * (periodSeconds + secondsToStop / 2);
      }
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
