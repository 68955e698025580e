import { z } from "zod";
import type { Config } from "../../config/config.js";
import { quantity } from "../../config/units.js";
import type { JointLimits } from "../../core/limits.js";
import type { Mapping } from "./actions.js";
import { commandUnit } from "./joint-units.js";

export const offsetKeys = {
  pose: z.unknown().optional(),
  scale: z.unknown().optional(),
  limit: z.unknown().optional(),
};

/** One value for all joints, a list in their order, or a value for each by name. */
function perJoint(
  written: Config,
  limits: readonly JointLimits[],
  schemaOf: (joint: JointLimits) => z.ZodType<number>,
): number[] {
  if (Array.isArray(written.value)) {
    if (written.value.length === limits.length) return limits.map((joint, at) => written.at(at).parse(schemaOf(joint)));
    throw written.error(`expected ${limits.length} values, one for each joint, found ${written.value.length}.`);
  }
  if (typeof written.value !== "object") return limits.map((joint) => written.parse(schemaOf(joint)));
  const named = written.parse(z.strictObject(Object.fromEntries(limits.map((joint) => [joint.name, schemaOf(joint)]))));
  return limits.map(({ name }) => named[name]);
}

const amount = (joint: JointLimits, bounds?: z.ZodNumber): z.ZodType<number> => quantity(commandUnit(joint), bounds);

/** An action is the command's distance from a default pose, in units of `scale`. */
export function offsetMapping(joints: readonly number[], limits: readonly JointLimits[], written: Config): Mapping {
  const pose = perJoint(written.at("pose"), limits, (joint) => {
    if (joint.mode !== "position") return amount(joint).default(0);
    return amount(
      joint,
      joint.position === "continuous" ? undefined : z.number().min(joint.position[0]).max(joint.position[1]),
    );
  });
  const scales = perJoint(written.at("scale"), limits, (joint) =>
    amount(joint, z.number().refine(Boolean, "it is 0.")),
  );
  return {
    limit: written.at("limit").parse(z.number().positive().default(Infinity)),
    pose: new Map(joints.flatMap((joint, at) => (limits[at].mode === "position" ? [[joint, pose[at]]] : []))),
    command(state, wanted) {
      for (let at = 0; at < joints.length; at++) wanted[joints[at]] = pose[at] + scales[at] * state.action[at];
    },
    achieved(state, action) {
      for (let at = 0; at < joints.length; at++) action[at] = (state.command[joints[at]] - pose[at]) / scales[at];
    },
  };
}
