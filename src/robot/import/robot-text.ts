import { likeliestTopSpeed } from "../description/joint.js";
import { commentedYaml } from "./commented-yaml.js";
import { entriesOf, type Draft } from "./draft.js";
import type { DraftJoint } from "./merge.js";

export interface RobotHeader {
  readonly name: string;
  /** Relative to the robot file. */
  readonly model: string | undefined;
  readonly driver: object;
  /** More top-level keys. */
  readonly extra?: object | undefined;
}

const above = {
  rate: "Control ticks a second.",
  driver: `The simulator. For the real robot change only this, for example to
  driver: {type: feetech, port: /dev/ttyACM0, baud: 1000000}
and give each joint its servo's id.`,
  joints: `Each value is the tightest that the files gave. CHOSEN marks those that they did not: check them against the robot.
A range that ends at the hard stops lets the joint touch them, so consider narrowing it.`,
  home: "Where a task starts, from the model's keyframe. Once armed, the robot moves slowly here.",
};

const homeHint = "\nhome: {JOINT: 0}        # Where a task starts.";
const ending = `Also worth setting (docs/own-robot.md and docs/safety.md):
latencySeconds: 0.1     # From a command to its showing in the measured state.
table: 0                # The height that the links are kept above, in the model's frame.
park: {JOINT: 0}        # Where the robot can rest with its output off.`;

/** A high speed with no unit would be refused, as degrees. */
function speedText({ entries: { velocity, unit } }: DraftJoint): number | string {
  return velocity.value > likeliestTopSpeed ? `${velocity.value} ${unit?.value ?? "rad"}/s` : velocity.value;
}

/** The robot file, with each limit's source beside it. */
export function robotText({ name, model, driver, extra }: RobotHeader, draft: Draft): string {
  const joints = draft.joints.map((joint) => ({
    name: joint.name,
    ...Object.fromEntries(entriesOf(joint).map(([key, { value }]) => [key, value])),
    velocity: speedText(joint),
  }));
  const beside = draft.joints.flatMap((joint, at) =>
    entriesOf(joint).map(([key, { reason, chosen }]): [(string | number)[], string] => [
      ["joints", at, key],
      chosen ? `CHOSEN: ${reason}` : reason,
    ]),
  );
  const units = 'Units are radians, metres and seconds. A value may also name its own: "90 deg", "45 deg/s".';
  const heading = [`Written by reins init. ${units}`, ...draft.omissions].join("\n");
  const simulated = "type" in driver && driver.type === "mujoco";
  const remarks = {
    heading,
    above: { ...above, driver: simulated ? above.driver : "" },
    beside,
    ending: draft.home ? ending : ending + homeHint,
  };
  return commentedYaml({ name, model, rate: 50, driver, joints, home: draft.home, ...extra }, remarks, 3);
}
