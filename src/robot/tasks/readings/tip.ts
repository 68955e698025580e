// Readings of the tool's tip and its goal.
import { z } from "zod";
import type { Goal } from "../goals.js";
import { goalStepReader } from "./goal-step.js";
import { partsIn, perJoint, signalReader, type ReadingContext, type ReadingKind, type Readings } from "./reading.js";

function goalOf({ goal, term }: ReadingContext): Goal {
  if (!goal) throw term.error('this needs a goal, and the task has no "goal:".');
  return goal;
}

function tipGoalOf(context: ReadingContext): Goal {
  const goal = goalOf(context);
  if (goal.axes.length !== 3) throw context.term.error("this needs a goal for the tip.");
  return goal;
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

export const tipReadings: Readings = {
  tip: inSpace(
    "point",
    ({ builder, term }) => {
      const tip = builder.tip(term.at("site"));
      builder.measure(tip.joints, "position");
      return {
        parts: partsIn("m", ["x", "y", "z"]),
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
    return { parts: partsIn("m", axes), read: signalReader(start) };
  }),

  goalOffset: inSpace("direction", (context) => {
    const goal = goalOf(context);
    return { parts: partsIn("m", goal.axes), read: (state, values) => goal.offset(state, values) };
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
};
