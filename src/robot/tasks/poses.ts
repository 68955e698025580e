import { z } from "zod";
import type { Config } from "../../config/config.js";
import { quantity, quantityRange } from "../../config/units.js";
import type { Range } from "../../core/limits.js";
import type { Random } from "../../core/random.js";
import { createCollisionModel, gapsAt, posed, rangeOf, widestGaps } from "../model/collision.js";
import type { TaskBuilder } from "./builder.js";
import type { Task } from "./task.js";

const maxAttempts = 10_000;
/** Leaves room for a real arm's sag and calibration error. */
const clearanceMetres = 0.015;

const metres = quantityRange("m").optional();

/** A box in the world, open on any axis that it leaves out. */
export const regionSchema = z.strictObject({ x: metres, y: metres, z: metres }).prefault({});

export function regionBounds(region: z.output<typeof regionSchema>): Range[] {
  return [region.x, region.y, region.z].map((range) => range ?? [-Infinity, Infinity]);
}

/** Whether a pose keeps the robot well off itself and the table. */
export function clearanceTest({ model, robot }: TaskBuilder): (position: Float64Array) => boolean {
  const collisions = createCollisionModel(model, robot);
  const gaps = new Float64Array(collisions.pairs.length);
  const [drawn, home] = [{}, robot.home ?? {}].map((pose) => gapsAt(collisions, posed(model, robot.joints, pose)));
  // Links with a short one between them can never be far apart, and a pair that only home shows clear must pass there.
  const leastGaps = widestGaps(collisions, robot.joints).map((widest, pair) =>
    Math.min(clearanceMetres, 0.6 * (drawn[pair] > 0 ? widest : home[pair])),
  );
  return (position) => {
    collisions.measureGaps(position, gaps);
    return gaps.every((gap, pair) => gap > leastGaps[pair]);
  };
}

/** Calls `attempt` until it succeeds. If it never does, `written` asks for something impossible. */
export function drawUntil(attempt: () => boolean, written: Config): void {
  for (let count = 0; count < maxAttempts; count++) if (attempt()) return;
  throw written.error(
    `none of ${maxAttempts} random poses meets this and stays clear of the robot and the table. Check the robot file's "table", or narrow the task's "start".`,
  );
}

/** `start:` gives joints a position or a range of them. The others start in the default pose, or else anywhere. */
export function createStart(
  builder: TaskBuilder,
  written: Config,
  defaultPose: ReadonlyMap<number, number>,
): Pick<Task, "home" | "drawPose"> {
  const { joints } = builder.robot;
  const given = new Map([...defaultPose].map(([joint, position]): [number, Range] => [joint, [position, position]]));
  for (const name of Object.keys(written.parse(z.looseObject({}).prefault({})))) {
    const index = builder.joint(name, written.at(name));
    const { unit, position } = joints[index];
    const value = written.at(name).parse(Array.isArray(written.at(name).value) ? quantityRange(unit) : quantity(unit));
    const range: Range = typeof value === "number" ? [value, value] : value;
    if (position !== "continuous" && (range[0] < position[0] || range[1] > position[1])) {
      throw written.at(name).error(`this is outside the joint's limits, ${position[0]} to ${position[1]} ${unit}.`);
    }
    given.set(index, range);
  }

  const ranges = joints.map((joint, index) => given.get(index) ?? rangeOf(joint));
  const home = ranges.map(([low, high], at) =>
    given.has(at) && joints[at].mode === "position" ? (low + high) / 2 : NaN,
  );
  // Only a simulator draws poses, so a robot's start does not wait for this.
  let isClear: ReturnType<typeof clearanceTest> | undefined;
  return {
    home: home.some(Number.isFinite) ? home : null,
    drawPose({ position, velocity }, random: Random) {
      velocity.fill(0);
      drawUntil(() => {
        ranges.forEach((range, index) => (position[index] = random.uniform(...range)));
        return (isClear ??= clearanceTest(builder))(position);
      }, written);
    },
  };
}
