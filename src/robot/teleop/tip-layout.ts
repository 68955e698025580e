import { Config } from "../../config/config.js";
import type { RobotDescription } from "../description/description.js";
import { lineage } from "../model/kinematics.js";
import type { RobotModel } from "../model/model.js";
import { TipSolver } from "../model/tip-solver.js";
import { TaskBuilder } from "../tasks/builder.js";
import { fullRate, type Layout } from "./layouts.js";

const fullMetresPerSecond = 0.15;
/** Short enough for the motion to be straight. */
const stepSeconds = 0.01;
/** A joint this near to its bound, in seconds at its speed, has reached it. */
const boundSeconds = 0.1;

/** The site furthest down the robot's chain, or else the furthest body that is not a gripper's jaw. */
function likeliestTip({ joints }: RobotDescription, model: RobotModel): string {
  const isJaw = (body: number): boolean =>
    model.joints.some((it) => it.body === body && joints.some((joint) => joint.name === it.name && "gripper" in joint));
  const bodies = model.bodies.map(({ name }, body) => ({ name, body }));
  const points = [...model.sites, ...bodies].filter(({ name, body }) => name && !lineage(model, body).some(isJaw));
  const depth = (body: number): number => model.joints.filter((it) => lineage(model, body).includes(it.body)).length;
  return points.toSorted((a, b) => depth(b.body) - depth(a.body))[0]?.name;
}

/**
 * Three axes move the tool's tip along the model's x, y and z. The others move the last joints, such as a wrist and a
 * gripper, while the earlier joints keep the tip in place. Null if fewer than two position joints move the tip.
 */
export function tipLayout(robot: RobotDescription, model: RobotModel, axisCount: number, name?: string): Layout | null {
  const builder = new TaskBuilder(robot, model, Config.fromObject({ tip: name ?? likeliestTip(robot, model) }, ""));
  const tip = builder.tip();
  const { joints } = robot;
  const direct = [...joints.keys()].slice(Math.max(3, joints.length - (axisCount - 3)));
  const solved = tip.joints.filter((joint) => !direct.includes(joint) && joints[joint].mode === "position");
  if (solved.length < 2) return null;
  const fullRates = joints.map(fullRate);
  const solver = new TipSolver(builder.kinematics, joints.length, solved, tip.site);
  const pose = new Float64Array(joints.length);
  const target = new Float64Array(3);

  /** How long the joint can keep its rate before it meets its bound. */
  function roomOf(joint: number, command: Float64Array, rates: Float64Array): number {
    const { position } = joints[joint];
    if (position === "continuous" || rates[joint] === 0) return Infinity;
    return Math.max(0, (position[rates[joint] > 0 ? 1 : 0] - command[joint]) / rates[joint]);
  }

  /** All joints slow down together, and all stop when one reaches its bound, so that the tip keeps its line. */
  function allowedShare(command: Float64Array, rates: Float64Array): number {
    let share = 1;
    for (const joint of solved) {
      share = Math.min(share, fullRates[joint] / Math.abs(rates[joint]), roomOf(joint, command, rates) / boundSeconds);
    }
    return share;
  }

  return {
    axisNames: ["tip x", "tip y", "tip z", ...direct.map((joint) => joints[joint].name)],
    drive(axes, command, rates) {
      tip.update(command);
      for (let axis = 0; axis < 3; axis++)
        target[axis] = tip.point[axis] + axes[axis] * fullMetresPerSecond * stepSeconds;
      pose.set(command);
      for (let at = 0; at < direct.length; at++) {
        const joint = direct[at];
        rates[joint] = axes[3 + at] * fullRates[joint];
        if (joints[joint].mode === "position" && roomOf(joint, command, rates) > 0)
          pose[joint] += rates[joint] * stepSeconds;
      }
      solver.solve(pose, target);
      for (const joint of solved) rates[joint] = (pose[joint] - command[joint]) / stepSeconds;
      const share = allowedShare(command, rates);
      for (const joint of tip.joints) rates[joint] *= share;
    },
  };
}
