import type { BaseDrive, Limits } from "../../src/core/limits.js";

export type Pair = readonly [number, number];

/** Converts between the speeds of a base's two joints, and its forward and turning speeds. */
export interface TwistMap {
  /** Their places among the robot's joints. */
  readonly joints: Pair;
  toTwist(first: number, second: number): Pair;
  toJoints(linear: number, angular: number): Pair;
}

export function twistMapOf(drive: BaseDrive, joints: Limits["joints"]): TwistMap {
  const indexOf = (name: string): number => joints.findIndex((joint) => joint.name === name);
  if (drive.kind === "twist") {
    const same = (linear: number, angular: number): Pair => [linear, angular];
    return { joints: [indexOf(drive.linear), indexOf(drive.angular)], toTwist: same, toJoints: same };
  }
  const { wheelRadius, wheelSeparation } = drive;
  return {
    joints: [indexOf(drive.left), indexOf(drive.right)],
    toTwist: (left, right) => [(wheelRadius * (left + right)) / 2, (wheelRadius * (right - left)) / wheelSeparation],
    toJoints(linear, angular) {
      const turn = (angular * wheelSeparation) / 2;
      return [(linear - turn) / wheelRadius, (linear + turn) / wheelRadius];
    },
  };
}

export function twistMessage(linear: number, angular: number): object {
  return { linear: { x: linear, y: 0, z: 0 }, angular: { x: 0, y: 0, z: angular } };
}
