import { z } from "zod";
import type { Config } from "../../config/config.js";
import { positiveQuantity, quantityRange } from "../../config/units.js";
import type { Random } from "../../core/random.js";
import { rangeOf } from "../model/collision.js";
import { baseSignals } from "../simulation/rig.js";
import type { TaskBuilder } from "./builder.js";
import { objectGoal, objectGoalSchema } from "./object-goal.js";
import { clearanceTest, drawUntil, regionBounds, regionSchema } from "./poses.js";
import type { TaskState } from "./state.js";

export const goalSignal = "goal";

/** The outside signal `goal`, and how to make one up where no one supplies it. */
export interface Goal {
  /** Where it begins in `TaskState.signals`. */
  readonly start: number;
  readonly axes: readonly string[];
  /** Where the pose of the object that is to reach the goal begins in `TaskState.signals`, if there is one. */
  readonly object?: number;
  /** Draws that object's first pose, for a simulator. */
  place?(state: TaskState, random: Random): void;
  draw(state: TaskState, random: Random): void;
  supply(state: TaskState): void;
  /** Writes the way from the robot, or the object, to the goal. */
  offset(state: TaskState, values: Float64Array): void;
}

export const goalSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("point"), region: regionSchema }),
  z.strictObject({
    type: z.literal("path"),
    region: regionSchema,
    swing: positiveQuantity("").default(0.15),
    period: quantityRange("s")
      .refine(([low]) => low > 0, "expected periods above 0.")
      .default([4, 8]),
  }),
  z.strictObject({ type: z.literal("floor"), distance: quantityRange("m") }),
  objectGoalSchema,
]);

type Options<Type> = Extract<z.output<typeof goalSchema>, { type: Type }>;

export function createGoal(builder: TaskBuilder, written: Config, joints: readonly number[], seconds: number): Goal {
  const options = written.parse(goalSchema);
  if (options.type === "floor") return floorGoal(builder, written, options);
  if (options.type === "object") {
    return objectGoal(builder, written, builder.signal({ name: goalSignal, size: 2, from: "outside" }, written));
  }
  const motion = options.type === "path" ? options : { ...options, swing: 0, period: [1, 1] as [number, number] };
  return tipGoal(builder, written, joints, motion, options.type === "path" ? seconds : 0);
}

/**
 * Where the tip is in a random pose, so that every goal can be reached and all that can be reached is a goal.
 * On a path each joint of that pose swings to and fro, by `swing` of its range, with a period of its own.
 */
function tipGoal(
  builder: TaskBuilder,
  written: Config,
  joints: readonly number[],
  { region, swing, period }: Omit<Options<"path">, "type">,
  seconds: number,
): Goal {
  const { robot } = builder;
  const start = builder.signal({ name: goalSignal, size: 3, from: "outside" }, written);
  const tip = builder.tip();
  builder.measure(tip.joints, "position");
  const isClear = clearanceTest(builder);
  const bounds = regionBounds(region);
  const count = robot.joints.length;
  const [centres, amplitudes, radiansPerTick, phases] = [0, 1, 2, 3].map(() => builder.remember(count));
  const pose = new Float64Array(count);

  function moveTo(memory: Float64Array, tick: number): void {
    for (let at = 0; at < count; at++) {
      const angle = memory[radiansPerTick + at] * tick + memory[phases + at];
      pose[at] = memory[centres + at] + memory[amplitudes + at] * Math.sin(angle);
    }
    tip.update(pose);
  }

  function attempt({ memory, position }: TaskState, random: Random): boolean {
    memory.set(position, centres);
    for (const joint of joints) {
      const [low, high] = rangeOf(robot.joints[joint]);
      const amplitude = Math.min(swing, 0.5) * (high - low) * random.uniform();
      memory[amplitudes + joint] = amplitude;
      memory[centres + joint] = random.uniform(low + amplitude, high - amplitude);
      memory[radiansPerTick + joint] = (2 * Math.PI) / random.uniform(...period) / robot.rate;
      memory[phases + joint] = random.uniform(0, 2 * Math.PI);
    }
    for (let time = 0; time <= seconds; time += 0.2) {
      moveTo(memory, time * robot.rate);
      const inRegion = bounds.every(([low, high], axis) => tip.point[axis] >= low && tip.point[axis] <= high);
      if (!inRegion || !isClear(pose)) return false;
    }
    return true;
  }

  return {
    start,
    axes: ["x", "y", "z"],
    draw: (state, random) => drawUntil(() => attempt(state, random), written),
    supply(state) {
      moveTo(state.memory, state.tick);
      state.signals.set(tip.point, start);
    },
    offset(state, values) {
      tip.update(state.position);
      for (let axis = 0; axis < 3; axis++) values[axis] = state.signals[start + axis] - tip.point[axis];
    },
  };
}

/** A place on the floor, in the frame of the base's odometry. Its offset is forward and to the left of the base. */
function floorGoal(builder: TaskBuilder, written: Config, { distance }: Options<"floor">): Goal {
  const start = builder.signal({ name: goalSignal, size: 2, from: "outside" }, written);
  const base = builder.signal({ name: baseSignals.pose, size: 3, from: "robot" }, written);
  const drawn = builder.remember(2);
  return {
    start,
    axes: ["x", "y"],
    draw({ memory, signals }, random) {
      const away = random.uniform(...distance);
      const bearing = random.uniform(-Math.PI, Math.PI);
      memory[drawn] = signals[base] + away * Math.cos(bearing);
      memory[drawn + 1] = signals[base + 1] + away * Math.sin(bearing);
    },
    supply({ memory, signals }) {
      signals[start] = memory[drawn];
      signals[start + 1] = memory[drawn + 1];
    },
    offset({ signals }, values) {
      const x = signals[start] - signals[base];
      const y = signals[start + 1] - signals[base + 1];
      const cosine = Math.cos(signals[base + 2]);
      const sine = Math.sin(signals[base + 2]);
      values[0] = x * cosine + y * sine;
      values[1] = y * cosine - x * sine;
    },
  };
}
