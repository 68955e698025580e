// A first experiment that trains as written: reaching for an arm, standing for legs, and otherwise taking up a pose.
import type { JointLimits, JointMode } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { floatingBase, lineage } from "../model/kinematics.js";
import type { RobotModel } from "../model/model.js";
import { commentedYaml } from "./commented-yaml.js";
import type { Draft } from "./draft.js";

const remarks = {
  heading: "Written by reins init. Train it with: reins train experiment.yaml",
  above: {
    task: "A first task, to show that the robot works. docs/tasks.md lists the terms for writing your own.",
    randomize: "Drawn anew for each episode, so that the policy tolerates a real robot.",
    steps: "More joints need more steps.",
  },
};

const gentleness = { of: "action", shape: "square", weight: -0.01 };

type TaskJoint = Pick<JointLimits, "name" | "position" | "velocity" | "acceleration"> & {
  readonly mode?: JointMode;
  readonly gripper?: unknown;
};

export function experimentText(robotFile: string, model: RobotModel | undefined, { joints, home }: Draft): string {
  const plain = joints.map(({ name, entries: { position, velocity, acceleration, mode, gripper } }) => {
    const limits = { position: position.value, velocity: velocity.value, acceleration: acceleration.value };
    return { name, ...limits, mode: mode?.value, gripper };
  });
  return commentedYaml(firstExperiment(robotFile, model, plain, home), remarks, 3);
}

export function firstExperiment(
  robotFile: string,
  model: RobotModel | undefined,
  joints: readonly TaskJoint[],
  home: Draft["home"] = {},
): Record<string, unknown> {
  const moved = joints.filter(({ gripper }) => !gripper);
  return {
    robot: robotFile,
    task:
      (model && (reachTask(model, moved) ?? standTask(model, moved, home))) ??
      poseTask(moved.length > 0 ? moved : joints),
    randomize: { delay: [0, "40 ms"], gains: [0.8, 1.25] },
    steps: 200_000,
    copies: 32,
    sac: { hidden: [128, 128], batchSize: 256, updatesPerStep: 0.125, nStep: 3, discount: 0.97 },
    evaluation: { every: 50_000, episodes: 32 },
  };
}

function reachTask(model: RobotModel, joints: readonly TaskJoint[]): object | undefined {
  const tip = findTip(model, joints);
  if (!tip || tip.joints.length < 2) return undefined;
  return {
    name: "reach",
    seconds: episodeSeconds(tip.joints),
    tip: tip.name,
    action: { joints: tip.joints.map(({ name }) => name) },
    goal: { type: "point" },
    observe: [
      "position",
      "commandRate",
      "goalOffset",
      { of: "goalOffset", limit: "5 cm" },
      { of: "goalPull", limit: 0.2 },
    ],
    reward: [
      { of: "goalOffset", shape: "near", scale: "20 cm", weight: 1 },
      { of: "goalOffset", shape: "near", scale: "3 cm", weight: 0.5 },
      gentleness,
    ],
    success: [{ of: "goalOffset", below: "3 cm" }],
  };
}

/** Of the points that only `joints` move, one that most of them do: a site if there is one, and the outermost. */
function findTip(model: RobotModel, joints: readonly TaskJoint[]): { name: string; joints: TaskJoint[] } | undefined {
  const bodies = model.bodies.map(({ name, isNamed }, body) => ({ name: isNamed ? name : "", body }));
  const points = [...bodies, ...model.sites].filter(({ name, body }) => name && body >= 0);
  const tips = points.flatMap(({ name, body }) => {
    const carriers = lineage(model, body);
    const chain = model.joints.filter((joint) => carriers.includes(joint.body));
    const commanded = joints.filter((joint) => chain.some(({ name }) => name === joint.name));
    return commanded.length === chain.length && !commanded.some(isWheel) ? { name, joints: commanded } : [];
  });
  return tips.reduce<(typeof tips)[number] | undefined>(
    (best, tip) => (best && best.joints.length > tip.joints.length ? best : tip),
    undefined,
  );
}

function isWheel({ position, mode }: TaskJoint): boolean {
  return position === "continuous" && mode === "velocity";
}

/** From random poses a legged robot would only lie on its side. Its actions are those that walking policies use. */
function standTask(model: RobotModel, all: readonly TaskJoint[], home: NonNullable<Draft["home"]>): object | undefined {
  const joints = all.filter(({ name }) => Object.hasOwn(home, name));
  if (joints.length === 0 || !floatingBase(model, joints)) return undefined;
  const near = ({ name, position }: TaskJoint): number[] =>
    [-0.1, 0.1].map((step) => {
      const value = Number((home[name] + step).toFixed(4));
      return position === "continuous" ? value : clamp(value, ...position);
    });
  const names = joints.map(({ name }) => name);
  return {
    name: "stand",
    seconds: 3,
    action: { type: "offset", joints: names, pose: names.map((name) => home[name]), scale: 0.25, limit: 1 },
    start: Object.fromEntries(joints.map((joint) => [joint.name, near(joint)])),
    observe: ["positionError", "lag", "commandRate"],
    reward: [{ of: "positionError", shape: "near", scale: 0.2, weight: 1 }, gentleness],
    success: [{ of: "positionError", below: 0.1 }],
  };
}

function poseTask(joints: readonly TaskJoint[]): object {
  const target = Object.fromEntries(
    joints.map(({ name, position }) => [
      name,
      position === "continuous" ? 0 : Number(((position[0] + position[1]) / 2).toFixed(3)),
    ]),
  );
  const error = { of: "positionError", target };
  return {
    name: "pose",
    seconds: episodeSeconds(joints),
    action: { joints: joints.map(({ name }) => name) },
    observe: [error, "command", "commandRate"],
    reward: [{ ...error, shape: "near", scale: 0.5, weight: 1 }, gentleness],
    success: [{ ...error, below: 0.1 }],
  };
}

/** Long enough for the slowest joint to cross most of its range, and settle. */
function episodeSeconds(joints: readonly TaskJoint[]): number {
  const seconds = joints.map(({ position, velocity, acceleration }) => {
    const width = position === "continuous" ? 2 * Math.PI : position[1] - position[0];
    return (0.75 * width) / velocity + velocity / acceleration;
  });
  return Math.min(30, Math.ceil(Math.max(...seconds) + 1));
}
