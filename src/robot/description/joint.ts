import { z } from "zod";
import type { Config } from "../../config/config.js";
import { positiveQuantity, quantity, quantityRange, splitQuantity } from "../../config/units.js";
import { type JointLimits, jointModes } from "../../core/limits.js";

export const nameSchema = z.string().min(1).max(200);
const share = quantity("", z.number().positive().max(1));

/** These two decide which other keys a joint has, and their units. */
export const kindSchema = z.object({
  mode: z.enum(jointModes).default("position"),
  unit: z.enum(["rad", "m"]).default("rad"),
});

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function jointSchema({ mode, unit }: z.output<typeof kindSchema>) {
  const effortUnit = unit === "rad" ? "N*m" : "N";
  const effort = positiveQuantity(effortUnit);
  const common = z.strictObject({
    name: nameSchema,
    ...kindSchema.shape,
    position: z.union([quantityRange(unit), z.literal("continuous")]),
    velocity: positiveQuantity(`${unit}/s`),
    acceleration: positiveQuantity(`${unit}/s^2`),
    effort: effort.optional(),
    followingError: positiveQuantity(unit).optional(),
    overspeed: positiveQuantity(`${unit}/s`).optional(),
    temperature: positiveQuantity("degC").optional(),
    load: share.optional(),
  });
  if (mode === "effort") return common.extend({ effort, effortRate: positiveQuantity(`${effortUnit}/s`) });
  const moving = common.extend({ jerk: positiveQuantity(`${unit}/s^3`).optional() });
  const gripper = z.strictObject({
    closes: z.enum(["low", "high"]),
    squeeze: positiveQuantity(unit).default(unit === "rad" ? 0.05 : 0.003),
    effortShare: share.default(0.5),
  });
  return mode === "position" ? moving.extend({ gripper: gripper.optional() }) : moving;
}

/** Building a schema takes far longer than using it, and most robots' joints are all of one kind. */
const schemas = new Map<string, z.ZodObject>();

/** `driverKeys`, such as a servo's `id`, are let through for the driver to read. */
export function parseJoint(joint: Config, driverKeys: readonly string[]): JointLimits {
  const kind = joint.parse(kindSchema);
  const name = [kind.mode, kind.unit, ...driverKeys].join();
  if (!schemas.has(name)) {
    const ignored = Object.fromEntries(driverKeys.map((key) => [key, z.unknown().optional()]));
    schemas.set(name, (jointSchema(kind) as z.ZodObject).extend(ignored));
  }
  const entries = Object.entries(joint.parse(schemas.get(name)!));
  return Object.fromEntries(entries.filter(([key]) => !driverKeys.includes(key))) as unknown as JointLimits;
}

/** Two turns. A bare bound beyond this was almost surely meant in degrees, and would leave the joint unguarded. */
export const likeliestLargestAngle = 4 * Math.PI + 0.01;

/** In rad/s. The legs of running robots stay under this, and most speeds in degrees do not. */
export const likeliestTopSpeed = 40;

export function refuseBareDegrees(joint: Config, { unit, mode, position }: JointLimits): void {
  if (unit !== "rad") return;
  const isWheel = position === "continuous" && mode !== "position";
  const ends = [0, 1].map((end) => splitQuantity(joint.at("position", end).value));
  const inDegrees = ends.some(([, name]) => /^(deg|°)/.test(name));
  for (const [value, name] of ends) {
    if (name !== "" || !(Math.abs(value) > (inDegrees ? Math.PI + 0.01 : likeliestLargestAngle))) continue;
    const remedy = `For degrees, write "${value} deg". If it really turns that far, write "${value} rad".`;
    const size = inDegrees ? "half a turn" : "two turns";
    throw joint.at("position").error(`${value} is over ${size}, since the unit is rad. ${remedy}`);
  }
  if (inDegrees) refuseBareSpeed(joint.at("velocity"), likeliestLargestAngle, "the range is in degrees");
  else if (!isWheel) refuseBareSpeed(joint.at("velocity"), likeliestTopSpeed, `few joints pass ${likeliestTopSpeed}`);
}

/** `doubt` says why a bare number over `most` is unlikely. */
export function refuseBareSpeed(written: Config, most: number, doubt: string): void {
  const [speed, name] = splitQuantity(written.value);
  if (name !== "" || !(speed > most)) return;
  const remedy = `For degrees, write "${speed} deg/s". If it really is that fast, write "${speed} rad/s".`;
  throw written.error(`it is ${speed}, but the unit is rad/s and ${doubt}. ${remedy}`);
}
