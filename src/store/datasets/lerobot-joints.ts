import { InputError } from "../../core/errors.js";
import type { JointMode } from "../../core/limits.js";
import type { RecordedJoint } from "../recording/episode.js";
import { keys } from "./lerobot-layout.js";
import type { LeRobotMeta } from "./lerobot-meta.js";

const maxJoints = 256;
const quantities: Record<string, JointMode> = { pos: "position", vel: "velocity", effort: "effort", torque: "effort" };

/** What one value of a dataset's state or action means. */
export interface JointValue {
  readonly joint: number;
  readonly quantity: JointMode;
}

export interface DatasetJoints {
  readonly joints: RecordedJoint[];
  readonly state: JointValue[];
  readonly action: JointValue[];
}

/** Finds the joints in names such as "elbow.pos". `fallback` names them if the dataset does not. */
export function findJoints({ info: { features }, infoPath }: LeRobotMeta, fallback: readonly string[]): DatasetJoints {
  if (!features[keys.state]) {
    throw new InputError(`${infoPath} has no "${keys.state}". Found ${Object.keys(features).join(", ") || "nothing"}.`);
  }
  const namesOf = (key: string, unnamed: readonly string[]): readonly string[] => {
    const { names, shape } = features[key] ?? { names: [], shape: [0] };
    if (shape.length !== 1 || shape[0] > 3 * maxJoints) {
      throw new InputError(`${infoPath}: "${key}" has the shape ${shape.join("×")}. Expected a list of joint values.`);
    }
    const found = [names, unnamed].find((list) => new Set(list).size === shape[0] && list.length === shape[0]);
    return found ?? Array.from({ length: shape[0] }, (_, at) => `${key === keys.state ? "joint" : "action"}_${at}`);
  };
  const stateNames = namesOf(keys.state, fallback);
  const actionNames = namesOf(keys.action, stateNames);
  const split = (text: string): { name: string; quantity: JointMode } => {
    // Early SO datasets put "main_" before every joint.
    const [, name, suffix = "pos"] = /^(?:main_)?(.*?)(?:\.(pos|vel|effort|torque))?$/s.exec(text)!;
    return { name, quantity: quantities[suffix] };
  };
  const names = [...new Set(stateNames.map((text) => split(text).name))];
  const [state, action] = [stateNames, actionNames].map((list) =>
    list.map(split).map(({ name, quantity }) => ({ joint: names.indexOf(name), quantity })),
  );
  const strangers = actionNames.filter((_, at) => action[at].joint < 0);
  if (strangers.length > 0) {
    throw new InputError(
      `${infoPath}: only commands to joints can be imported. The action has ${strangers.join(", ")}, ` +
        `but the state's joints are ${names.join(", ")}.`,
    );
  }
  const joints = names.map((name, joint): RecordedJoint => {
    return { name, unit: "rad", mode: action.find((value) => value.joint === joint)?.quantity ?? "position" };
  });
  return { joints, state, action };
}
