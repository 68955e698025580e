import { InputError } from "../core/errors.js";
import type { BaseLimits, JointLimits, Limits, StopSignal } from "../core/limits.js";
import { drivenJoints } from "./base.js";

const ALARM_KEYS = ["followingError", "overspeed", "temperature", "load"];

/** Refuses limits that would leave something unlimited. They may come from plain JavaScript, so types prove nothing. */
export function checkLimits(limits: Limits, commandTimeoutSeconds: number | null): void {
  requirePositive("the robot", limits, ["rate"], ["staleSeconds", "deadlineSeconds"]);
  if (limits.latencySeconds !== 0) requirePositive("the robot", limits, [], ["latencySeconds"]);
  for (const joint of limits.joints) checkJoint(joint, commandTimeoutSeconds);
  limits.stopSignals?.forEach(checkStopSignal);
  if (limits.base) checkBase(limits.base, limits.joints);
}

function checkJoint(joint: JointLimits, commandTimeoutSeconds: number | null): void {
  const owner = `joint "${joint.name}"`;
  requireOneOf(owner, "mode", joint.mode, ["position", "velocity", "effort"]);
  requireOneOf(owner, "unit", joint.unit, ["rad", "m"]);
  if (joint.position !== "continuous") requireRange(owner, "position", joint.position);
  requirePositive(owner, joint, ["velocity", "acceleration"], ["jerk", "effort", ...ALARM_KEYS]);
  if (joint.mode === "effort") requirePositive(owner, joint, ["effort", "effortRate"]);
  else if (joint.gripper) {
    requireOneOf(owner, "a gripper's mode", joint.mode, ["position"]);
    requireOneOf(owner, "closes", joint.gripper.closes, ["low", "high"]);
    requirePositive(owner, joint.gripper, ["squeeze", "effortShare"]);
  }
  if (joint.mode !== "position" && !Number.isFinite(commandTimeoutSeconds)) {
    throw new InputError(
      `${owner}: ${joint.mode} mode needs a command timeout outside Reins, or the joint would run on if this process ` +
        "died. This driver has none. If the robot has one, name it in the robot file; otherwise use position mode.",
    );
  }
}

function checkStopSignal(rule: StopSignal): void {
  const owner = `stop signal "${rule.signal}"`;
  const thresholds = [rule.above, rule.below].filter((threshold) => threshold !== undefined);
  if (thresholds.length === 0 || !thresholds.every(Number.isFinite)) {
    throw new InputError(`${owner}: it needs a number for above, for below, or for both.`);
  }
  requirePositive(owner, rule, [], ["staleSeconds"]);
}

function checkBase(base: BaseLimits, joints: readonly JointLimits[]): void {
  const owner = "the base";
  requirePositive(owner, base, ["linearVelocity", "linearAcceleration", "angularVelocity", "angularAcceleration"]);
  if (base.drive.kind === "wheels") requirePositive(owner, base.drive, ["wheelRadius", "wheelSeparation"]);
  if (base.fence) for (const axis of ["x", "y"] as const) requireRange(owner, `the fence's ${axis}`, base.fence[axis]);
  const names = drivenJoints(base.drive);
  const usable = joints.filter(
    (joint) =>
      names.includes(joint.name) && joint.mode === "velocity" && joint.position === "continuous" && !joint.jerk,
  );
  if (usable.length !== 2) {
    throw new InputError(
      `${owner}: "${names[0]}" and "${names[1]}" must be two continuous joints in velocity mode, with no jerk limit.`,
    );
  }
}

function requirePositive(owner: string, values: object, required: string[], optional: string[] = []): void {
  for (const key of [...required, ...optional]) {
    const value = (values as Record<string, number | undefined>)[key];
    const acceptable = value === undefined ? !required.includes(key) : Number.isFinite(value) && value > 0;
    if (!acceptable) throw new InputError(`${owner}: ${key} must be a number above 0, but is ${value}.`);
  }
}

function requireRange(owner: string, key: string, range: readonly number[] | undefined): void {
  if (range?.length === 2 && range.every(Number.isFinite) && range[0] < range[1]) return;
  throw new InputError(`${owner}: ${key} must be [low, high] with low below high, but is ${JSON.stringify(range)}.`);
}

function requireOneOf(owner: string, key: string, value: string, choices: string[]): void {
  if (!choices.includes(value))
    throw new InputError(`${owner}: ${key} must be ${choices.join(" or ")}, but is ${value}.`);
}
