// What a reading is, and the parts from which most are made.
import type { Config } from "../../../config/config.js";
import type { JointLimits } from "../../../core/limits.js";
import type { Actions } from "../actions.js";
import type { Measurement, TaskBuilder } from "../builder.js";
import type { Goal } from "../goals.js";
import type { TaskState } from "../state.js";

/** A vector that can be computed at any tick. Every observation, reward and end term is made from one. */
export interface Reading {
  readonly parts: readonly { readonly name: string; readonly unit: string }[];
  /** Writes one value for each part. Allocates nothing. */
  read(state: TaskState, values: Float64Array): void;
}

export interface ReadingContext {
  readonly builder: TaskBuilder;
  readonly actions: Actions;
  readonly goal: Goal | null;
  /** The term, as written. */
  readonly term: Config;
}

export interface ReadingKind {
  /** The keys of a term that this reading understands. */
  readonly keys?: readonly string[];
  create(context: ReadingContext): Reading;
}

/** By the name that a task's term gives. */
export type Readings = Readonly<Record<string, ReadingKind>>;

export function partsIn(unit: string, names: readonly string[]): Reading["parts"] {
  return names.map((name) => ({ name, unit }));
}

export function jointsOf({ builder, actions, term }: ReadingContext): readonly number[] {
  return builder.joints(term.at("joints"), actions.joints);
}

/** One value for each of the term's `joints`, which by default are those that the policy moves. */
export function perJoint(
  measured: Measurement["quantity"] | null,
  unitOf: (joint: JointLimits) => string,
  reader: (joints: readonly number[], context: ReadingContext) => Reading["read"],
  keys: readonly string[] = [],
): ReadingKind {
  return {
    keys: ["joints", ...keys],
    create(context) {
      const joints = jointsOf(context);
      if (measured) context.builder.measure(joints, measured);
      const parts = context.builder.limitsOf(joints).map((joint) => ({ name: joint.name, unit: unitOf(joint) }));
      return { parts, read: reader(joints, context) };
    },
  };
}

export function signalReader(start: number): Reading["read"] {
  return ({ signals }, values) => {
    for (let at = 0; at < values.length; at++) values[at] = signals[start + at];
  };
}
