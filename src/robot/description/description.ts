import { z } from "zod";
import type { Config } from "../../config/config.js";
import { positiveQuantity, quantity, quantityRange } from "../../config/units.js";
import type { JointLimits, Limits } from "../../core/limits.js";
import { nameSchema, parseJoint } from "./joint.js";

/** Positions by joint name. A joint left out stays where it is. */
export type Pose = Readonly<Record<string, number>>;

/** A robot as plain JSON in SI units, apart from its driver, model and cameras. The keys are the robot file's own. */
export interface RobotDescription extends Limits {
  readonly name: string;
  /** Where a task starts, unless the task says otherwise. */
  readonly home?: Pose;
  /** Where the robot can rest with its output off. */
  readonly park?: Pose;
  readonly onExit: "hold" | "park";
  /** The height of the table in the model's frame, in metres. */
  readonly table?: number;
  /** A timeout outside this process that zeroes velocity and effort, for a driver that has none of its own. */
  readonly commandTimeout?: { readonly seconds: number; readonly by: string };
}

const maxJoints = 256;

const outlineSchema = z.object({ joints: z.array(z.unknown()).min(1).max(maxJoints) });

function poseSchema(joints: readonly JointLimits[]): z.ZodType<Pose> {
  const entries = joints
    .filter(({ mode }) => mode === "position")
    .map(({ name, unit, position }) => {
      const bounds = position === "continuous" ? z.number() : z.number().min(position[0]).max(position[1]);
      return [name, quantity(unit, bounds).optional()];
    });
  return z.strictObject(Object.fromEntries(entries)) as z.ZodType<Pose>;
}

function baseSchema(joints: readonly JointLimits[]) {
  const names = joints.filter(({ mode }) => mode === "velocity").map(({ name }) => name);
  const joint = z.enum(names, `expected the name of a joint with "mode: velocity" (${names.join(", ") || "none"}).`);
  return z.strictObject({
    drive: z.discriminatedUnion("kind", [
      z.strictObject({
        kind: z.literal("wheels"),
        left: joint,
        right: joint,
        wheelRadius: positiveQuantity("m"),
        wheelSeparation: positiveQuantity("m"),
      }),
      z.strictObject({ kind: z.literal("twist"), linear: joint, angular: joint }),
    ]),
    linearVelocity: positiveQuantity("m/s"),
    linearAcceleration: positiveQuantity("m/s^2"),
    angularVelocity: positiveQuantity("rad/s"),
    angularAcceleration: positiveQuantity("rad/s^2"),
    fence: z.strictObject({ signal: nameSchema, x: quantityRange("m"), y: quantityRange("m") }).optional(),
  });
}

const stopSignalSchema = z
  .strictObject({
    signal: nameSchema,
    above: z.number().optional(),
    below: z.number().optional(),
    staleSeconds: positiveQuantity("s").optional(),
  })
  .refine(({ above, below }) => above !== undefined || below !== undefined, 'expected "above" or "below", or both.');

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function descriptionSchema(joints: readonly JointLimits[]) {
  return z.strictObject({
    name: nameSchema,
    rate: quantity("Hz", z.number().min(1).max(10_000)),
    joints: z.unknown(),
    driver: z.unknown().optional(),
    model: z.unknown().optional(),
    cameras: z.unknown().optional(),
    table: quantity("m").optional(),
    home: poseSchema(joints).optional(),
    park: poseSchema(joints).optional(),
    onExit: z.enum(["hold", "park"]).default("hold"),
    latencySeconds: quantity("s", z.number().min(0).max(2)).optional(),
    staleSeconds: quantity("s", z.number().positive().max(10)).optional(),
    deadlineSeconds: quantity("s", z.number().positive().max(10)).optional(),
    commandTimeout: z.strictObject({ seconds: positiveQuantity("s"), by: nameSchema }).optional(),
    base: baseSchema(joints).optional(),
    stopSignals: z.array(stopSignalSchema).optional(),
  });
}

/** Validates a robot file's contents, or a description that was stored as JSON. */
export function parseDescription(config: Config, driverJointKeys: readonly string[] = []): RobotDescription {
  const joints = config
    .parse(outlineSchema)
    .joints.map((_, at) => parseJoint(config.at("joints", at), driverJointKeys));
  const repeated = joints.findIndex(({ name }, at) => joints.findIndex((joint) => joint.name === name) < at);
  if (repeated >= 0) throw config.at("joints", repeated).error("an earlier joint has this name. Give each its own.");

  const { driver: _driver, model: _model, cameras: _cameras, ...description } = config.parse(descriptionSchema(joints));
  if (description.onExit === "park" && !description.park) {
    throw config.at("onExit").error('parking needs a pose. Add "park:", with a position for each joint.');
  }
  const unparked = joints.find(({ name, mode, gripper }: JointLimits & { gripper?: unknown }) => {
    return description.park && mode === "position" && !gripper && !Object.hasOwn(description.park, name);
  });
  if (unparked) throw config.at("park").error(`"${unparked.name}" has no position, so it could fall when released.`);
  return { ...description, joints };
}

/** A pose as one value per joint, with NaN for those that it leaves out. */
export function poseValues(robot: Limits, pose: Pose): number[] {
  return robot.joints.map(({ name }) => (Object.hasOwn(pose, name) ? pose[name] : NaN));
}
