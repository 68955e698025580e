import { z } from "zod";
import type { Config } from "../../config/config.js";
import { suggest } from "../../config/nearest.js";
import { positiveQuantity, quantityRange } from "../../config/units.js";
import { looseObjects } from "../model/kinematics.js";
import type { TaskBuilder } from "./builder.js";
import type { Goal } from "./goals.js";
import { drawUntil } from "./poses.js";

export const objectGoalSchema = z.strictObject({
  type: z.literal("object"),
  object: z.string(),
  region: z.strictObject({ x: quantityRange("m"), y: quantityRange("m") }),
  apart: positiveQuantity("m"),
  clearance: positiveQuantity("m").default(0.05),
});

/** A place on the table for a loose object, whose x, y and heading are the outside signal of its name. */
export function objectGoal(builder: TaskBuilder, written: Config, start: number): Goal {
  const { object: name, region, apart, clearance } = written.parse(objectGoalSchema);
  const known = looseObjects(builder.model, builder.robot.joints).map((loose) => loose.name);
  if (!known.includes(name)) {
    throw written.at("object").error(`the model has no body "${name}" with a free joint. ${suggest(name, known)}`);
  }
  const object = builder.signal({ name, size: 3, from: "outside" }, written);
  const drawn = builder.remember(2);
  const tip = builder.tip();
  const longestSide = Math.max(region.x[1] - region.x[0], region.y[1] - region.y[0]);
  if (apart > 0.75 * longestSide) throw written.at("apart").error("the region is too small for this.");
  const cornerMetres = (x: number, y: number): number =>
    Math.hypot(Math.max(x - region.x[0], region.x[1] - x), Math.max(y - region.y[0], region.y[1] - y));
  return {
    start,
    object,
    axes: ["x", "y"],
    place({ position, signals }, random) {
      tip.update(position);
      drawUntil(() => {
        const [x, y] = [random.uniform(...region.x), random.uniform(...region.y)];
        signals.set([x, y, random.uniform(-Math.PI, Math.PI)], object);
        const leavesRoomForGoal = cornerMetres(x, y) >= 1.1 * apart;
        return leavesRoomForGoal && Math.hypot(x - tip.point[0], y - tip.point[1]) >= clearance;
      }, written);
    },
    draw({ memory, signals }, random) {
      drawUntil(() => {
        memory.set([random.uniform(...region.x), random.uniform(...region.y)], drawn);
        return Math.hypot(memory[drawn] - signals[object], memory[drawn + 1] - signals[object + 1]) >= apart;
      }, written);
    },
    supply({ memory, signals }) {
      for (let axis = 0; axis < 2; axis++) signals[start + axis] = memory[drawn + axis];
    },
    offset({ signals }, values) {
      for (let axis = 0; axis < 2; axis++) values[axis] = signals[start + axis] - signals[object + axis];
    },
  };
}
