// Decides which joints a robot has and how each is commanded, from its model, its limits files, or both.
import { basename } from "node:path";
import { suggest } from "../../config/nearest.js";
import { InputError } from "../../core/errors.js";
import type { JointMode } from "../../core/limits.js";
import { floatingBase } from "../model/kinematics.js";
import type { ModelJoint, RobotModel } from "../model/model.js";
import { claimsOfModel, type ClaimedJoint } from "./claims.js";
import { draftHome, type Home } from "./home.js";
import type { LimitsFile } from "./limits-file.js";
import { mergeLimits, type DraftJoint, type Entry } from "./merge.js";

export interface Draft {
  readonly joints: readonly DraftJoint[];
  /** What was left out, and why. */
  readonly omissions: readonly string[];
  readonly home: Home["pose"];
}

/** With `modes`, the robot has just those joints, commanded in those ways. */
export function draftRobot(
  model: RobotModel | undefined,
  files: readonly LimitsFile[],
  modes?: Readonly<Record<string, JointMode>>,
): Draft {
  const listed = files.flatMap((file) => file.joints);
  const modelJoints = model?.joints ?? [];
  const omissions: string[] = [];
  const commanded = modelJoints.filter((joint) => {
    const reason = modes
      ? !Object.hasOwn(modes, joint.name) && "nothing commands it"
      : whyUncommanded(joint, modelJoints);
    // No one expects to command a floating base or a loose object.
    if (reason && joint.type !== "free")
      omissions.push(`"${joint.name || basename(joint.where)}" is left out: ${reason}.`);
    return !reason;
  });
  const names = model ? commanded.map(({ name }) => name) : [...new Set(listed.map(({ name }) => name))];
  if (names.length === 0) throw new InputError("The model has no named hinge or slide that can be commanded.");
  if (model) omissions.push(...files.flatMap((file) => strangers(file, modelJoints, names)));

  const leastScale = (limit: "velocity" | "acceleration"): number =>
    Math.min(1, ...files.map((file) => file.scales[limit] ?? 1));
  const scales = { velocity: leastScale("velocity"), acceleration: leastScale("acceleration") };
  const grippers = names.filter((name) => /grip|finger|jaw|knuckle/i.test(name));

  const joints = names.map((name): DraftJoint => {
    const drawn = commanded.find((joint) => joint.name === name);
    const claimed = combine([...(drawn ? [claimsOfModel(drawn)] : []), ...listed.filter((it) => it.name === name)]);
    const unit = unitOf(drawn);
    const mode = modes ? { value: modes[name], reason: "as its controller takes" } : modeOf(claimed, drawn);
    const commandedBy = mode?.value ?? "position";
    const limits = mergeLimits(claimed, unit?.value ?? "rad", commandedBy, scales);
    // A hand with many fingers does more than open and shut.
    const grips = grippers.includes(name) && grippers.length <= 2 && commandedBy === "position" && !claimed.endless;
    const gripper = grips ? gripperOf(name, drawn) : undefined;
    const isLeg = commandedBy === "position" && !grips && drawn?.type === "hinge" && standsOn(model!, drawn);
    return { name, entries: { mode, unit, ...limits, gripper, followingError: isLeg ? legFollowingError : undefined } };
  });
  const home = model && draftHome(model, joints);
  return { joints, omissions: [...omissions, ...(home?.warnings ?? [])], home: home?.pose };
}

const legFollowingError: Entry<number> = {
  value: 0.4,
  reason: "it looks like a leg, which gives under the robot's weight",
  chosen: true,
};

function standsOn(model: RobotModel, joint: ModelJoint): boolean {
  return /hip|thigh|knee|calf|ankle|leg/i.test(joint.name) && floatingBase(model, [joint]) !== undefined;
}

function whyUncommanded(joint: ModelJoint, all: readonly ModelJoint[]): string | undefined {
  if (joint.type === "free" || joint.type === "ball") return `it is a ${joint.type} joint`;
  if (!joint.name) return "it has no name";
  if (joint.mimic) return `it follows "${joint.mimic.joint}"`;
  // A gripper's leading finger is often pulled by a tendon, and so has no actuator of its own.
  const driven = joint.actuator || all.some(({ mimic }) => mimic?.joint === joint.name);
  return driven || all.every(({ actuator }) => !actuator) ? undefined : "it has no actuator";
}

/** A name that the model lacks is a part not fitted, unless a joint goes without limits: then it may be a slip. */
function strangers(file: LimitsFile, modelJoints: readonly ModelJoint[], commanded: readonly string[]): string[] {
  const unlisted = commanded.filter((name) => !file.joints.some((joint) => joint.name === name));
  return file.joints
    .filter(({ name }) => !modelJoints.some((joint) => joint.name === name))
    .map((joint) => {
      if (unlisted.length > 0) throw joint.error(`the model has no such joint. ${suggest(joint.name, unlisted)}`);
      return `"${joint.name}" is left out: it has limits, but is not in the model.`;
    });
}

function combine(statements: readonly ClaimedJoint[]): ClaimedJoint {
  return { ...statements[0], claims: statements.flatMap(({ claims }) => claims) };
}

function unitOf(drawn: ModelJoint | undefined): Entry<"rad" | "m"> | undefined {
  if (!drawn)
    return {
      value: "rad",
      reason: 'a limits file does not say which joints slide; for those, write "m"',
      chosen: true,
    };
  return drawn.type === "slide" ? { value: "m", reason: "it slides" } : undefined;
}

function modeOf({ name, endless }: ClaimedJoint, drawn: ModelJoint | undefined): Entry<JointMode> | undefined {
  if (drawn?.actuator?.mode === "velocity") return { value: "velocity", reason: "as its actuator takes" };
  if (endless && /wheel/i.test(name)) return { value: "velocity", reason: "it looks like a wheel", chosen: true };
  if (drawn?.actuator?.mode !== "effort") return undefined;
  const reason = "its actuator is a bare motor, but effort mode needs a measured acceleration: see docs/own-robot.md";
  return { value: "position", reason, chosen: true };
}

/** Jaws and sliding fingers are usually drawn shut at zero, and fingers that curl are drawn open. */
function gripperOf(name: string, drawn: ModelJoint | undefined): Entry {
  const closes = drawn?.type === "hinge" && /finger|knuckle/i.test(name) ? "high" : "low";
  return { value: { closes }, reason: "it looks like a gripper. Check which end of its range is shut", chosen: true };
}

/** The joint's keys that have a value. */
export function entriesOf({ entries }: DraftJoint): [string, Entry][] {
  return Object.entries(entries).filter(([, entry]) => entry !== undefined);
}
