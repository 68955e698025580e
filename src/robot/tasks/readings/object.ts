import { z } from "zod";
import { partsIn, type Reading, type ReadingContext, type Readings } from "./reading.js";

function placesOf({ goal, term }: ReadingContext): { object: number; goal: number } {
  if (goal?.object === undefined) throw term.error('this needs a goal of "type: object".');
  return { object: goal.object, goal: goal.start };
}

function objectOffset(context: ReadingContext): Reading["read"] {
  const { object } = placesOf(context);
  const tip = context.builder.tip();
  context.builder.measure(tip.joints, "position");
  return ({ position, signals }, values) => {
    tip.update(position);
    for (let axis = 0; axis < 2; axis++) values[axis] = signals[object + axis] - tip.point[axis];
  };
}

function goalDirection(context: ReadingContext): Reading["read"] {
  const { object, goal } = placesOf(context);
  return ({ signals }, values) => {
    const angle = Math.atan2(signals[goal + 1] - signals[object + 1], signals[goal] - signals[object]);
    values[0] = Math.cos(angle);
    values[1] = Math.sin(angle);
  };
}

/** Readings of the object that is to be brought to the goal, in the plane of the table. */
export const objectReadings: Readings = {
  objectOffset: { create: (context) => ({ parts: partsIn("m", ["x", "y"]), read: objectOffset(context) }) },

  goalDirection: { create: (context) => ({ parts: partsIn("", ["x", "y"]), read: goalDirection(context) }) },

  objectAlignment: {
    create(context) {
      const readOffset = objectOffset(context);
      const readDirection = goalDirection(context);
      const direction = new Float64Array(2);
      return {
        parts: partsIn("m", ["along", "across"]),
        read(state, values) {
          readOffset(state, values);
          readDirection(state, direction);
          const along = values[0] * direction[0] + values[1] * direction[1];
          values[1] = values[1] * direction[0] - values[0] * direction[1];
          values[0] = along;
        },
      };
    },
  },

  objectHeading: {
    keys: ["symmetry"],
    create(context) {
      const { object } = placesOf(context);
      const symmetry = context.term.at("symmetry").parse(z.int().min(1).default(1));
      return {
        parts: partsIn("", ["cos", "sin"]),
        read({ signals }, values) {
          values[0] = Math.cos(symmetry * signals[object + 2]);
          values[1] = Math.sin(symmetry * signals[object + 2]);
        },
      };
    },
  },
};
