import type { Range } from "../../../core/limits.js";
import { TipSolver } from "../../model/tip-solver.js";
import type { TaskBuilder } from "../builder.js";
import type { Goal } from "../goals.js";
import type { Reading } from "./reading.js";

/** Short and well damped, so that the reading stays smooth where the arm is stretched or the goal is far. */
const [stepMetres, damping] = [0.08, 0.04];

/** Reads how far the joints would move together, within their ranges, to take the tip a short way towards the goal. */
export function goalStepReader(builder: TaskBuilder, goal: Goal, joints: readonly number[]): Reading["read"] {
  const tip = builder.tip();
  const ranges = builder
    .limitsOf(joints)
    .map(({ position }): Range => (position === "continuous" ? [-Infinity, Infinity] : position));
  const pose = new Float64Array(builder.robot.joints.length);
  const solver = new TipSolver(builder.kinematics, pose.length, joints, tip.site, { damping, ranges });
  const target = new Float64Array(3);
  return (state, values) => {
    goal.offset(state, target);
    tip.update(state.position);
    const share = Math.min(1, stepMetres / Math.sqrt(target[0] ** 2 + target[1] ** 2 + target[2] ** 2));
    for (let axis = 0; axis < 3; axis++) target[axis] = tip.point[axis] + share * target[axis];
    pose.set(state.position);
    solver.solve(pose, target);
    for (let at = 0; at < joints.length; at++) values[at] = pose[joints[at]] - state.position[joints[at]];
  };
}
