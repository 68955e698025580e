// The pose in which the robot's tasks start, and what the collision guard cannot cover.
import { clamp } from "../../core/numbers.js";
import { createCollisionModel, gapsAt, posed } from "../model/collision.js";
import type { RobotModel } from "../model/model.js";
import type { DraftJoint } from "./merge.js";

/** Twice the gate's margin, so that the gate lets the robot arrive. */
const clearanceMetres = 0.01;

export interface Home {
  /** From the model's ready keyframe. */
  readonly pose: Readonly<Record<string, number>> | undefined;
  readonly warnings: readonly string[];
}

export function draftHome(model: RobotModel, drafted: readonly DraftJoint[]): Home {
  const joints = drafted.map(({ name, entries }) => ({ name, position: entries.position.value }));
  const ready = drafted.flatMap(({ name, entries: { position, mode, gripper } }): [string, number][] => {
    const value = model.joints.find((joint) => joint.name === name)?.ready?.[0];
    // A gripper may be holding something, so going home leaves it be.
    if (value === undefined || gripper || (mode?.value ?? "position") !== "position") return [];
    return [[name, position.value === "continuous" ? value : clamp(value, ...position.value)]];
  });
  const warnings: string[] = [];
  let pose = ready.length > 0 ? Object.fromEntries(ready) : undefined;
  let guard = createCollisionModel(model, { joints, home: pose });
  const tight = gapsAt(guard, posed(model, joints, pose ?? {})).findIndex((gap) => gap < clearanceMetres);
  if (pose && tight >= 0) {
    warnings.push(`The model's keyframe is not taken as "home": ${guard.pairs[tight]} are too close in it.`);
    pose = undefined;
    guard = createCollisionModel(model, { joints });
  }
  if (guard.unguarded.length > 0) {
    warnings.push(
      `The gate does not keep these apart, since the capsules around them overlap at rest: ${guard.unguarded.join("; ")}. ` +
        'It guards each pair that is clear in the robot file\'s "home".',
    );
  }
  return { pose, warnings };
}
