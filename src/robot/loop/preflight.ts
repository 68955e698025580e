import type { Driver } from "../../core/driver.js";
import type { JointLimits, Limits } from "../../core/limits.js";
import type { Space } from "../../core/spaces.js";
import type { TaskNeeds } from "../tasks/task.js";

/** So that `90 deg` and `1.5708` are the same limit. */
const tolerance = 1e-4;

type Limit = number | readonly number[] | "continuous" | undefined;

function show(limit: Limit): string {
  if (typeof limit === "object") return `[${limit.map(show).join(", ")}]`;
  return typeof limit === "number" ? String(Number(limit.toPrecision(6))) : (limit ?? "none");
}

/** Any limit as the interval that it allows. */
function interval(limit: Limit): readonly number[] {
  if (typeof limit === "object") return limit;
  return typeof limit === "number" ? [-limit, limit] : [-Infinity, Infinity];
}

function isSame(a: number, b: number): boolean {
  return a === b || Math.abs(a - b) <= tolerance * Math.max(1, Math.min(Math.abs(a), Math.abs(b)));
}

function difference(what: string, trained: string, actual: string): string[] {
  return trained === actual ? [] : [`${what}: the policy was trained with ${trained}, and the robot has ${actual}`];
}

/** The limits that shape motion, and so what a policy has learnt. Alarms only ever stop it. */
function motionLimits({ joints, base }: Limits): Map<string, Limit> {
  const ofJoint = (joint: JointLimits): [string, Limit][] => {
    const { position, velocity, acceleration } = joint;
    const ofMode =
      joint.mode === "effort" ? { effort: joint.effort, effortRate: joint.effortRate } : { jerk: joint.jerk };
    const limits = Object.entries<Limit>({ position, velocity, acceleration, ...ofMode });
    return limits.map(([key, limit]) => [`joint "${joint.name}" ${key}`, limit]);
  };
  const baseKeys = ["linearVelocity", "linearAcceleration", "angularVelocity", "angularAcceleration"] as const;
  return new Map([...joints.flatMap(ofJoint), ...baseKeys.map((key): [string, Limit] => [`base ${key}`, base?.[key]])]);
}

/** How a robot differs from the one that a policy was trained on, one line for each difference. */
export function robotDifferences(trained: Limits, actual: Limits, allowTighterLimits = false): string[] {
  const names = ({ joints }: Limits): string => `[${joints.map(({ name }) => name).join(", ")}]`;
  const basics = [
    ...difference("rate", `${show(trained.rate)} Hz`, `${show(actual.rate)} Hz`),
    ...difference("joints, in order", names(trained), names(actual)),
    ...trained.joints.flatMap((joint) => {
      const { mode, unit } = actual.joints.find(({ name }) => name === joint.name) ?? joint;
      const what = `joint "${joint.name}"`;
      return [...difference(`${what} mode`, joint.mode, mode), ...difference(`${what} unit`, joint.unit, unit)];
    }),
  ];
  const actualLimits = motionLimits(actual);
  const limits = [...motionLimits(trained)].flatMap(([what, limit]) => {
    if (!actualLimits.has(what)) return [];
    const [low, high] = interval(limit);
    const [actualLow, actualHigh] = interval(actualLimits.get(what));
    const lowFits = isSame(low, actualLow) || (allowTighterLimits && actualLow > low);
    const highFits = isSame(high, actualHigh) || (allowTighterLimits && actualHigh < high);
    return lowFits && highFits ? [] : difference(what, show(limit), show(actualLimits.get(what)));
  });
  return [...basics, ...limits];
}

/** The first place where the task's observation or action is not what the policy was trained on. */
export function spaceDifferences(what: string, trained: Space, actual: Space): string[] {
  const label = ({ names, units }: Space, at: number): string =>
    at < names.length ? `"${names[at]}"${units[at] && ` in ${units[at]}`}` : "nothing";
  const size = Math.max(trained.names.length, actual.names.length);
  return Array.from({ length: size }, (_, at) => difference(`${what} ${at}`, label(trained, at), label(actual, at)))
    .flat()
    .slice(0, 1);
}

/** What a task needs measured that the driver does not measure. */
export function unmeasured(needs: TaskNeeds, { spec, state }: Driver): string[] {
  const measurements = needs.measurements
    .filter(({ quantity }) => !spec.measures.includes(quantity))
    .map(
      ({ joint, quantity }) => `joint "${joint}" ${quantity}: the task reads it, and ${spec.type} does not measure it`,
    );
  const signals = needs.signals.flatMap(({ name, size, from }) => {
    const found = state.signals.get(name)?.values.length;
    if (found === size || (found === undefined && from === "outside")) return [];
    return [`signal "${name}": the task reads ${size} values, and ${spec.type} gives ${found ?? "none"}`];
  });
  return [...measurements, ...signals];
}
