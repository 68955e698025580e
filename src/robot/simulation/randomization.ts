import { z } from "zod";
import type { Config } from "../../config/config.js";
import { suggest } from "../../config/nearest.js";
import { quantity, type Unit } from "../../config/units.js";
import type { Limits, Range } from "../../core/limits.js";
import { findPoint, floatingBase } from "../model/kinematics.js";
import type { RobotModel } from "../model/model.js";

/** `[low, high]` to draw from, or one value, which `widen` makes a range of. */
function span(unit: Unit, bounds: z.ZodNumber, widen = (value: number): Range => [value, value]) {
  const end = quantity(unit, bounds);
  const ends = z.tuple([end, end]).refine(([low, high]) => low <= high, "expected [low, high], the low end first.");
  const one = end.transform(widen);
  const kinds: z.ZodType<number | string>[] = [z.number(), z.string()];
  return z.union([ends, ...kinds.map((kind) => kind.pipe(one))]);
}

/** One range for every joint, or ranges by joint name. */
export type JointRanges = Range | Readonly<Record<string, Range>>;

function perJoint(each: ReturnType<typeof span>, neutral: number): z.ZodDefault<z.ZodType<JointRanges>> {
  const ranges: z.ZodType<JointRanges> = z.union([...each.options, z.record(z.string(), each)]);
  return ranges.default([neutral, neutral]);
}

const upTo = (most: number): z.ZodNumber => z.number().min(0).max(most);
const factor = span("", upTo(100));
const positiveFactor = span("", z.number().positive().max(100));
const eitherWay = (value: number): Range => [-Math.abs(value), Math.abs(value)];

/** The experiment file's `randomize:` block. Its output is valid input again, which is how a stored one is checked. */
export const randomizeSchema = z
  .strictObject({
    mass: positiveFactor.default([1, 1]),
    payload: z.strictObject({ mass: span("kg", upTo(1000)), at: z.string() }).optional(),
    contactFriction: factor.default([1, 1]),
    friction: perJoint(factor, 1),
    damping: perJoint(factor, 1),
    gains: perJoint(positiveFactor, 1),
    backlash: perJoint(span("rad", upTo(0.2)), 0),
    calibration: perJoint(span("rad", z.number().min(-0.2).max(0.2), eitherWay), 0),
    encoderSteps: span("", z.number().int().min(16)).optional(),
    encoderNoise: perJoint(span("rad", upTo(0.2)), 0),
    delay: span("s", upTo(1)).default([0, 0]),
    observationDelay: span("s", upTo(1)).default([0, 0]),
    droppedTicks: span("", upTo(0.5)).default([0, 0]),
    pushes: z
      .strictObject({
        every: quantity("s", z.number().positive()),
        seconds: quantity("s", z.number().positive()).default(0.1),
        joints: quantity("", upTo(10)).default(0),
        base: quantity("N", upTo(100_000)).default(0),
      })
      .refine(({ joints, base }) => joints > 0 || base > 0, 'expected how hard to push: "joints", "base" or both.')
      .optional(),
  })
  .prefault({});

export type Randomization = z.output<typeof randomizeSchema>;

const neutralValues = { friction: 1, damping: 1, gains: 1, backlash: 0, calibration: 0, encoderNoise: 0 } as const;
type JointKey = keyof typeof neutralValues;

const isRange = (ranges: JointRanges): ranges is Range => Array.isArray(ranges);

/** Each joint's range. A joint that is not named is left as the model has it, and so is a slide by an angle. */
export function jointRanges(ranges: Randomization, key: JointKey, { joints }: Pick<Limits, "joints">): Range[] {
  const written = ranges[key];
  const neutral: Range = [neutralValues[key], neutralValues[key]];
  return joints.map(({ name, unit }) => {
    if (neutralValues[key] === 0 && unit !== "rad") return neutral;
    if (isRange(written)) return written;
    return Object.hasOwn(written, name) ? written[name] : neutral;
  });
}

/** Parses the block, and refuses what it asks of parts that the robot does not have. */
export function parseRandomization(written: Config, robot: Limits, model: RobotModel): Randomization {
  const ranges = written.parse(randomizeSchema);
  const names = robot.joints.map(({ name }) => name);
  for (const key of Object.keys(neutralValues) as JointKey[]) {
    const unknown = isRange(ranges[key]) ? undefined : Object.keys(ranges[key]).find((name) => !names.includes(name));
    if (unknown !== undefined) throw written.at(key, unknown).error(`no such joint. ${suggest(unknown, names)}`);
  }
  const at = ranges.payload?.at;
  if (at !== undefined && !findPoint(model, at)) {
    const known = [...model.sites, ...model.bodies].map(({ name }) => name);
    throw written.at("payload", "at").error(`the model has no site or body "${at}". ${suggest(at, known)}`);
  }
  if (ranges.pushes?.base && !floatingBase(model, robot.joints)) {
    throw written.at("pushes", "base").error("this robot's base is fixed. Push its joints instead.");
  }
  return ranges;
}
