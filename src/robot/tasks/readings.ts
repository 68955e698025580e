import { z } from "zod";
import type { Config } from "../../config/config.js";
import { quantity } from "../../config/units.js";
import type { JointLimits } from "../../core/limits.js";
import type { Actions } from "./actions.js";
import type { Measurement, TaskBuilder } from "./builder.js";
import { gaitReadings } from "./gait-readings.js";
import { goalStepReader } from "./goal-step.js";
import type { Goal } from "./goals.js";
import type { TaskState } from "./state.js";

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

const effortUnit = ({ unit }: JointLimits): string => (unit === "rad" ? "N*m" : "N");
const commandUnit = (joint: JointLimits): string =>
  ({ position: joint.unit, velocity: `${joint.unit}/s`, effort: effortUnit(joint) })[joint.mode];

type JointArray = "position" | "velocity" | "effort" | "command" | "commandRate";

function jointsOf({ builder, actions, term }: ReadingContext): readonly number[] {
  return builder.joints(term.at("joints"), actions.joints);
}

/** One value for each of the term's `joints`, which by default are those that the policy moves. */
function perJoint(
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

function copying(array: JointArray): (joints: readonly number[]) => Reading["read"] {
  return (joints) => (state, values) => {
    const all = state[array];
    for (let at = 0; at < joints.length; at++) values[at] = all[joints[at]];
  };
}

function perAction(reader: (actions: Actions) => Reading["read"]): ReadingKind {
  return {
    create: ({ actions }) => ({
      parts: actions.names.map((name) => ({ name, unit: "" })),
      read: reader(actions),
    }),
  };
}

function goalOf({ goal, term }: ReadingContext): Goal {
  if (!goal) throw term.error('this needs a goal, and the task has no "goal:".');
  return goal;
}

function tipGoalOf(context: ReadingContext): Goal {
  const goal = goalOf(context);
  if (goal.axes.length !== 3) throw context.term.error("this needs a goal for the tip.");
  return goal;
}

function inMetres(axes: readonly string[]): Reading["parts"] {
  return axes.map((name) => ({ name, unit: "m" }));
}

/** A reading in the world's axes, which the term's `frame` turns into a body's. */
function inSpace(kind: "point" | "direction", create: ReadingKind["create"], keys: string[] = []): ReadingKind {
  return {
    keys: ["frame", ...keys],
    create(context) {
      const reading = create(context);
      const { builder } = context;
      const written = context.term.at("frame");
      if (written.value === undefined) return reading;
      if (reading.parts.length !== 3) throw written.error("only a reading with x, y and z has a frame.");
      const { site, joints } = builder.tip(written);
      builder.measure(joints, "position");
      return {
        parts: reading.parts.map(({ name, unit }) => ({ name: `${written.parse(z.string())}.${name}`, unit })),
        read(state, values) {
          reading.read(state, values);
          builder.kinematics.update(state.position);
          builder.kinematics.express(site.body, kind, values);
        },
      };
    },
  };
}

function signalReader(start: number): Reading["read"] {
  return ({ signals }, values) => {
    for (let at = 0; at < values.length; at++) values[at] = signals[start + at];
  };
}

const signalSchema = z.object({
  name: z.string().min(1),
  size: z.int().min(1).max(4096).default(1),
  unit: z.string().default(""),
  from: z.enum(["robot", "outside"]).default("robot"),
  simulated: z.array(z.number()).optional(),
});

/** To add a term, add its reading here and a row to docs/tasks.md. */
export const readings: Readonly<Record<string, ReadingKind>> = {
  ...gaitReadings,
  position: perJoint("position", ({ unit }) => unit, copying("position")),
  velocity: perJoint("velocity", ({ unit }) => `${unit}/s`, copying("velocity")),
  effort: perJoint("effort", effortUnit, copying("effort")),
  command: perJoint(null, commandUnit, copying("command")),
  commandRate: perJoint(null, (joint) => `${commandUnit(joint)}/s`, copying("commandRate")),

  angle: {
    keys: ["joints"],
    create(context) {
      const joints = jointsOf(context);
      context.builder.measure(joints, "position");
      const names = context.builder.limitsOf(joints).flatMap(({ name }) => [`${name}.cos`, `${name}.sin`]);
      return {
        parts: names.map((name) => ({ name, unit: "" })),
        read({ position }, values) {
          for (let at = 0; at < joints.length; at++) {
            values[2 * at] = Math.cos(position[joints[at]]);
            values[2 * at + 1] = Math.sin(position[joints[at]]);
          }
        },
      };
    },
  },

  positionError: perJoint(
    "position",
    ({ unit }) => unit,
    (joints, { builder, term, actions }) => {
      const limits = builder.limitsOf(joints);
      const defaults = term.at("target").value === undefined ? actions.pose : undefined;
      const targets = limits.map(
        ({ name, unit }, at) =>
          defaults?.get(joints[at]) ??
          (typeof term.at("target").value === "object" ? term.at("target", name) : term.at("target")).parse(
            quantity(unit),
          ),
      );
      const wraps = limits.map(({ position, unit }) => position === "continuous" && unit === "rad");
      return ({ position }, values) => {
        for (let at = 0; at < joints.length; at++) {
          const error = position[joints[at]] - targets[at];
          values[at] = wraps[at] ? error - 2 * Math.PI * Math.round(error / (2 * Math.PI)) : error;
        }
      };
    },
    ["target"],
  ),

  lag: perJoint(
    "position",
    ({ unit }) => unit,
    (joints, { builder, term }) => {
      const other = builder.limitsOf(joints).find(({ mode }) => mode !== "position");
      if (other) throw term.error(`only a position joint has a lag, and "${other.name}" is in ${other.mode} mode.`);
      return ({ command, position }, values) => {
        for (let at = 0; at < joints.length; at++) values[at] = command[joints[at]] - position[joints[at]];
      };
    },
  ),

  action: perAction(() => (state, values) => values.set(state.action)),

  actionChange: perAction(() => ({ action, previousAction }, values) => {
    for (let at = 0; at < action.length; at++) values[at] = action[at] - previousAction[at];
  }),

  gateCut: perAction((actions) => (state, values) => {
    actions.achieved(state, values);
    for (let at = 0; at < values.length; at++) values[at] = state.action[at] - values[at];
  }),

  tip: inSpace(
    "point",
    ({ builder, term }) => {
      const tip = builder.tip(term.at("site"));
      builder.measure(tip.joints, "position");
      return {
        parts: inMetres(["x", "y", "z"]),
        read(state, values) {
          tip.update(state.position);
          values.set(tip.point);
        },
      };
    },
    ["site"],
  ),

  goal: inSpace("point", (context) => {
    const { axes, start } = goalOf(context);
    return { parts: inMetres(axes), read: signalReader(start) };
  }),

  goalOffset: inSpace("direction", (context) => {
    const goal = goalOf(context);
    return { parts: inMetres(goal.axes), read: (state, values) => goal.offset(state, values) };
  }),

  goalStep: perJoint(
    "position",
    ({ unit }) => unit,
    (joints, context) => goalStepReader(context.builder, tipGoalOf(context), joints),
  ),

  goalPull: perJoint(
    null,
    ({ unit }) => unit,
    (joints, context) => {
      const goal = tipGoalOf(context);
      const tip = context.builder.tip();
      const offset = new Float64Array(3);
      const columns = new Float64Array(3 * context.builder.robot.joints.length);
      // A joint with a shorter lever than this, 5 cm, is not asked for a great turn to little effect.
      const leastLeverSquared = 0.05 ** 2;
      return (state, values) => {
        goal.offset(state, offset);
        tip.update(state.position);
        tip.jacobian(columns);
        for (let at = 0; at < joints.length; at++) {
          let along = 0;
          let leverSquared = leastLeverSquared;
          for (let axis = 0; axis < 3; axis++) {
            along += columns[3 * joints[at] + axis] * offset[axis];
            leverSquared += columns[3 * joints[at] + axis] ** 2;
          }
          values[at] = along / leverSquared;
        }
      };
    },
  ),

  signal: {
    keys: Object.keys(signalSchema.shape),
    create({ builder, term }) {
      const { name, size, unit, from, simulated } = term.parse(signalSchema);
      if (simulated && (from !== "outside" || simulated.length !== size)) {
        throw term.at("simulated").error(`expected ${size} values, for a signal "from: outside".`);
      }
      return {
        parts: Array.from({ length: size }, (_, at) => ({ name: size === 1 ? name : `${name}.${at}`, unit })),
        read: signalReader(builder.signal({ name, size, from, ...(simulated && { simulated }) }, term)),
      };
    },
  },
};
