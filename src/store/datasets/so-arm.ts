import type { Range } from "../../core/limits.js";
import type { RecordedJoint } from "../recording/episode.js";

/** The SO-101's hard stops in radians, in LeRobot's order of the joints. */
const stops: Readonly<Record<string, Range>> = {
  shoulder_pan: [-1.919862, 1.919862],
  shoulder_lift: [-1.745329, 1.745329],
  elbow_flex: [-1.69, 1.69],
  wrist_flex: [-1.658063, 1.658063],
  wrist_roll: [-2.743847, 2.841206],
  gripper: [-0.174533, 1.745329],
};

const oneArm = Object.keys(stops);
const twoArms = ["left_", "right_"].flatMap((side) => oneArm.map((name) => side + name));

export interface SoArm {
  /** As LeRobot calls it. */
  readonly robotType: string;
  /** In LeRobot's order. */
  readonly joints: readonly string[];
}

/** Recognises one or two SO-100 or SO-101 arms by their joints' names. Koch's arms only share the names. */
export function findSoArm(robotName: string, joints: readonly string[]): SoArm | null {
  if (/koch|omx/i.test(robotName)) return null;
  const arms = [
    { robotType: "so_follower", joints: oneArm },
    { robotType: "bi_so_follower", joints: twoArms },
  ];
  const hasAll = (names: string[]): boolean => names.length === joints.length && names.every((n) => joints.includes(n));
  return arms.find((arm) => hasAll(arm.joints)) ?? null;
}

export function isGripper(joint: string): boolean {
  return /gripper/i.test(joint);
}

/** The travel of an SO arm's joint. Limits that reach past the usual stops show another zero, and then they count. */
export function soTravel({ name, position }: Pick<RecordedJoint, "name" | "position">): Range {
  const [low, high] = stops[name.replace(/^(left|right)_/, "")];
  const slack = 0.02;
  return typeof position === "object" && (position[0] < low - slack || position[1] > high + slack)
    ? position
    : [low, high];
}
