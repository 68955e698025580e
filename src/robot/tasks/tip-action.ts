import { z } from "zod";
import type { Config } from "../../config/config.js";
import { positiveQuantity, quantity } from "../../config/units.js";
import { clamp } from "../../core/numbers.js";
import { TipSolver } from "../model/tip-solver.js";
import type { Mapping } from "./actions.js";
import type { TaskBuilder } from "./builder.js";
import { regionBounds, regionSchema } from "./poses.js";
import { rateTargets } from "./steps.js";

export const tipActionSchema = z.strictObject({
  type: z.literal("tip"),
  joints: z.unknown().optional(),
  speed: positiveQuantity("m/s"),
  region: regionSchema,
  height: quantity("m").optional(),
  under: z.string().optional(),
});

/** An action is the tip's velocity along x, y and, unless it keeps a `height`, z, as a share of `speed`. */
export function tipMapping(builder: TaskBuilder, joints: readonly number[], written: Config): Mapping {
  const { speed, region, height, under } = written.parse(tipActionSchema);
  const { robot, kinematics } = builder;
  const limits = builder.limitsOf(joints);
  const other = limits.find(({ mode }) => mode !== "position");
  if (other)
    throw written.error(`only position joints can steer the tip, and "${other.name}" is in ${other.mode} mode.`);

  const tip = builder.tip();
  const above = under === undefined ? undefined : builder.tip(written.at("under")).site;
  const solver = new TipSolver(kinematics, robot.joints.length, joints, tip.site, { above });
  const targetsFor = rateTargets(joints, limits, 1 / robot.rate);
  const names = height === undefined ? ["x", "y", "z"] : ["x", "y"];
  const bounds = regionBounds({ ...region, ...(height !== undefined && { z: [height, height] }) });
  const stepMetres = speed / robot.rate;
  const pose = new Float64Array(robot.joints.length);
  const point = new Float64Array(3);
  const rates = new Float64Array(joints.length);
  return {
    names,
    command({ action, command }, wanted) {
      tip.update(command);
      for (let axis = 0; axis < 3; axis++) {
        const now = tip.point[axis];
        const asked = now + (axis < names.length ? action[axis] * stepMetres : 0);
        const allowed = clamp(asked, bounds[axis][0], bounds[axis][1]);
        // A tip found outside its region comes back no faster than it may otherwise move.
        point[axis] = clamp(allowed, now - stepMetres, now + stepMetres);
      }
      pose.set(command);
      solver.solve(pose, point);
      // If one joint cannot keep up, all slow down, so that the tip keeps its direction.
      let excess = 1;
      for (let at = 0; at < joints.length; at++) {
        rates[at] = (pose[joints[at]] - command[joints[at]]) * robot.rate;
        excess = Math.max(excess, Math.abs(rates[at]) / limits[at].velocity);
      }
      for (let at = 0; at < joints.length; at++) rates[at] /= excess;
      targetsFor(command, rates, wanted);
    },
    achieved({ command, commandRate }, action) {
      for (let joint = 0; joint < pose.length; joint++) pose[joint] = command[joint] - commandRate[joint] / robot.rate;
      tip.update(pose);
      point.set(tip.point);
      tip.update(command);
      for (let axis = 0; axis < names.length; axis++) action[axis] = (tip.point[axis] - point[axis]) / stepMetres;
    },
  };
}
