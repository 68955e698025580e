// Reads the joint_limits.yaml of MoveIt or ros2_control.
import { basename } from "node:path";
import { z } from "zod";
import { Config } from "../../config/config.js";
import { misspellingOf } from "../../config/nearest.js";
import { InputError } from "../../core/errors.js";
import type { Claim, ClaimedJoint, Limit } from "./claims.js";

export interface LimitsFile {
  readonly joints: readonly ClaimedJoint[];
  /** The share of each speed and acceleration limit that MoveIt uses unless told otherwise. */
  readonly scales: Partial<Record<Limit, number>>;
}

/** Each value's key, the flag that can turn it off, and the limit that it states. */
const fields: [key: string, flag: string, limit: Limit][] = [
  ["min_position", "has_position_limits", "low"],
  ["max_position", "has_position_limits", "high"],
  ["soft_lower_limit", "has_soft_limits", "low"],
  ["soft_upper_limit", "has_soft_limits", "high"],
  ["max_velocity", "has_velocity_limits", "velocity"],
  ["min_velocity", "has_velocity_limits", "velocity"],
  ["max_acceleration", "has_acceleration_limits", "acceleration"],
  ["min_acceleration", "has_acceleration_limits", "acceleration"],
  ["max_deceleration", "has_deceleration_limits", "acceleration"],
  ["max_jerk", "has_jerk_limits", "jerk"],
  ["max_effort", "has_effort_limits", "effort"],
];

/** What is not a number stays text, for the schema to refuse at its line. */
const scaledBy = (factor: number) => (text: string) =>
  text.trim() && Number.isFinite(Number(text)) ? Number(text) * factor : text;

/** ros2_control writes NaN or infinity for a value that is not set. */
const stated = z.preprocess((value) => {
  if (typeof value === "string") return scaledBy(1)(value);
  return typeof value === "number" && !Number.isFinite(value) ? undefined : value;
}, z.number().optional());
const flag = z.boolean().optional();
const jointSchema = z.strictObject({
  ...Object.fromEntries(fields.map(([key]) => [key, stated])),
  ...Object.fromEntries(fields.map(([, key]) => [key, flag])),
  angle_wraparound: flag,
  k_position: stated,
  k_velocity: stated,
});

const scale = z.number().positive().max(1).optional();
const ownerSchema = z.object({
  joint_limits: z.record(z.string(), z.unknown()),
  default_velocity_scaling_factor: scale,
  default_acceleration_scaling_factor: scale,
});

const tags = { "!degrees": scaledBy(Math.PI / 180), "!radians": scaledBy(1) };

/** One for each `joint_limits` block, since ros2_control nests them under its nodes' names. */
export function readLimitsFile(path: string): LimitsFile[] {
  const config = Config.fromFile(path, { tags });
  const owners = blocksWith("joint_limits", config);
  if (owners.length === 0) throw new InputError(`${path}: it has no "joint_limits:" block. ${describeOther(config)}`);
  return owners.map((owner) => {
    const written = owner.parse(ownerSchema);
    // Other keys belong to other tools, but a misspelt factor would leave the limits too loose.
    for (const key of Object.keys(ownerSchema.shape)) {
      const typed = misspellingOf(key, owner.value);
      if (typed) throw owner.at(typed).error(`unknown key. Did you mean "${key}"?`);
    }
    const names = Object.keys(written.joint_limits);
    if (names.length === 0) throw owner.at("joint_limits").error("it lists no joint.");
    return {
      joints: names.map((name) => readJoint(name, owner.at("joint_limits", name), basename(path))),
      scales: {
        velocity: written.default_velocity_scaling_factor,
        acceleration: written.default_acceleration_scaling_factor,
      },
    };
  });
}

function blocksWith(key: string, config: Config): Config[] {
  if (typeof config.value !== "object" || config.value === null) return [];
  if (key in config.value) return [config];
  return Object.keys(config.value).flatMap((child) => blocksWith(key, config.at(child)));
}

function describeOther(config: Config): string {
  if (blocksWith("ros__parameters", config).length > 0) {
    return "It sets up ROS nodes or controllers, and states no limits. Give the robot's URDF or its joint_limits.yaml.";
  }
  if (blocksWith("homing_offset", config).length > 0) {
    return "It is a servo calibration, in encoder counts. That is for reins calibrate; here, give the robot's model.";
  }
  return "Give an MJCF or URDF model, or the joint_limits.yaml of MoveIt or ros2_control.";
}

function readJoint(name: string, block: Config, source: string): ClaimedJoint {
  const written: Record<string, unknown> = block.parse(jointSchema);
  const claims = fields.flatMap(([key, flag, limit]): Claim | [] => {
    const value = written[key];
    if (typeof value !== "number" || written[flag] === false) return [];
    // Least speeds and decelerations are written negative.
    return { limit, value: limit === "low" || limit === "high" ? value : Math.abs(value), source };
  });
  return { name, claims, endless: written.angle_wraparound === true, error: (message) => block.error(message) };
}
