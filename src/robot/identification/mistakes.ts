// Names what would explain the gap between a recording and its simulation.
import type { JointLimits, Limits } from "../../core/limits.js";
import { median, roughly } from "../../core/numbers.js";
import { Comparison, leastMotion } from "./comparison.js";
import { measuredUnit, type Move, type Replayed } from "./moves.js";
import { deviation, difference } from "./series.js";

export interface Mistake {
  readonly kind: "flipped sign" | "swapped joints" | "wrong units" | "offset" | "extra delay";
  readonly joints: readonly string[];
  /** The factor of wrong units, the offset in the joint's unit, or the delay in seconds. */
  readonly value?: number;
  readonly message: string;
}

// Each threshold is above what a healthy hobby arm shows. Distances are for a joint whose size is 1.
/** Two degrees, which is more than the sag under a usual load. */
const leastOffset = 0.035;
/** A bus and a servo add a little, and a driver may spread each step over a tick. */
const leastDelaySeconds = ({ rate }: Limits): number => Math.max(0.03, 0.015 + 0.5 / rate);
/** A soft joint that is moved quickly falls short of its command, but not by this factor. */
const leastFactor = 1.6;

const knownFactors = {
  rad: { degrees: 180 / Math.PI, "steps of a 4096-step encoder": 2048 / Math.PI, turns: 0.5 / Math.PI },
  m: { centimetres: 100, millimetres: 1000 },
};

function wrongUnits({ name, unit }: JointLimits, factor: number): Mistake {
  const isNear = (known: number): boolean => Math.abs(Math.log(factor / known)) < 0.2;
  const [cause = "Check its unit and its gear ratio."] = Object.entries(knownFactors[unit]).flatMap(
    ([other, known]) => {
      if (isNear(known)) return `It seems to report ${other}, where Reins expects ${unit}.`;
      return isNear(1 / known) ? `It seems to take its commands as ${other}, where Reins sends ${unit}.` : [];
    },
  );
  const message = `"${name}" measures ${roughly(factor)} times what it does in simulation. ${cause}`;
  return { kind: "wrong units", joints: [name], value: factor, message };
}

/**
 * Finds commands that are too far outside a joint's range to be in its unit. Where a known unit fits, they and the
 * measurements that go with them are converted in place, so that the rest can still be compared.
 */
export function mendUnits(moves: readonly Move[], limits: Limits, joints: readonly number[]): Mistake[] {
  return joints.flatMap((joint): Mistake[] => {
    const { name, unit, mode, position } = limits.joints[joint];
    if (mode !== "position" || position === "continuous") return [];
    const [low, high] = position;
    const fits = (columns: readonly Float64Array[], factor: number): boolean =>
      columns.every((column) => column.every((value) => Math.abs(value / factor - (low + high) / 2) < high - low));
    const [commands, positions] = [moves.map((it) => it.commands[joint]), moves.map((it) => it.positions[joint])];
    if (fits(commands, 1)) return [];
    const [other, factor] = Object.entries(knownFactors[unit]).find(([, known]) => fits(commands, known)) ?? [];
    for (const column of factor ? [...commands, ...(fits(positions, 1) ? [] : positions)] : []) {
      column.set(column.map((value) => value / factor!));
    }
    const cause = other ? `They would fit as ${other}, and are plotted so.` : "Check their unit.";
    const message = `"${name}" has commands far outside its range of ${low} to ${high} ${unit}. ${cause}`;
    return [{ kind: "wrong units", joints: [name], ...(factor && { value: factor }), message }];
  });
}

function areSwapped(a: Comparison, b: Comparison): boolean {
  const isNearer = (one: Comparison, other: Comparison): boolean =>
    one.distance > leastOffset * one.size && one.distanceFrom(other) < 0.25 * one.distance;
  const takesAfter = (one: Comparison, other: Comparison): boolean => {
    if (!one.mayFollow(other) || deviation(one.measured) < leastMotion * one.size) return false;
    const match = one.bestMatch(other.index);
    return one.follows(match) && match.rest < 0.5 * one.own.rest;
  };
  if (isNearer(a, b) && isNearer(b, a)) return true;
  // A joint that follows its own commands has not been swapped, whatever another does.
  return !a.followsOwn && !b.followsOwn && (takesAfter(a, b) || takesAfter(b, a));
}

function scaleMistakes(each: Comparison): Mistake[] {
  if (!each.followsOwn) return [];
  const { name } = each.joint;
  const { scale } = each.own;
  const message = `"${name}" moves the other way than in simulation. Check the direction of its motor and its encoder.`;
  return [
    ...(scale < 0 ? [{ kind: "flipped sign", joints: [name], message } as const] : []),
    ...(Math.abs(Math.log(Math.abs(scale))) > Math.log(leastFactor) ? [wrongUnits(each.joint, Math.abs(scale))] : []),
  ];
}

/** `factors` are the wrong units of other joints, which on a joint that stands still look like an offset. */
function offsetMistakes({ joint, measured, own, size }: Comparison, factors: readonly number[]): Mistake[] {
  if (joint.mode !== "position") return [];
  const gaps = difference(measured, own.simulated);
  const offset = median(gaps);
  const scatter = median(gaps.map((gap) => Math.abs(gap - offset)));
  // Jaws that hold something stay open of their command.
  const mayBeGrasp = joint.gripper && offset > 0 === (joint.gripper.closes === "low");
  if (Math.abs(offset) < Math.max(leastOffset * size, 3 * scatter)) return [];
  const factor = factors.find((it) => Math.abs(median(measured) / it - median(own.simulated)) < leastOffset * size);
  if (factor !== undefined) return [wrongUnits(joint, factor)];
  if (mayBeGrasp) return [];
  const amount = `${roughly(Math.abs(offset))} ${measuredUnit(joint)} ${offset > 0 ? "above" : "below"}`;
  const message = `"${joint.name}" stays ${amount} its simulation. Check its zero, or look for a load that the model lacks.`;
  return [{ kind: "offset", joints: [joint.name], value: offset, message }];
}

function delayMistakes(comparisons: readonly Comparison[], leastSeconds: number): Mistake[] {
  const late = comparisons.filter((each) => each.followsOwn && each.own.lateSeconds > leastSeconds);
  if (late.length === 0) return [];
  const joints = late.map(({ joint }) => joint.name);
  const value = median(late.map(({ own }) => own.lateSeconds));
  const amount = `${Math.round(1000 * value)} ms behind its simulation, on ${joints.join(", ")}`;
  return [
    {
      kind: "extra delay",
      joints,
      value,
      message: `The robot is ${amount}. \`reins identify\` fits this for training.`,
    },
  ];
}

/** `paths` are the simulation of `moves`. Only `joints` are looked at. */
export function findMistakes(
  moves: readonly Move[],
  paths: Replayed,
  limits: Limits,
  joints: readonly number[],
): Mistake[] {
  const left = new Set(joints.map((joint) => new Comparison(moves, paths, limits, joint)));
  const swaps: Mistake[] = [];
  for (const one of left) {
    const other = [...left].find((it) => it.index > one.index && areSwapped(one, it));
    if (!other) continue;
    const names = [one, other].map(({ joint }) => joint.name);
    const message = `"${names[0]}" and "${names[1]}" each do what the other is told. Check their ids, or their order.`;
    swaps.push({ kind: "swapped joints", joints: names, message });
    left.delete(one);
    left.delete(other);
  }
  const scales = new Map([...left].map((each) => [each, scaleMistakes(each)]));
  const factors = [...scales.values()].flat().flatMap(({ value }) => value ?? []);
  const ofJoints = [...scales].flatMap(([each, found]) => (found.length > 0 ? found : offsetMistakes(each, factors)));
  return [...swaps, ...ofJoints, ...delayMistakes([...left], leastDelaySeconds(limits))];
}
