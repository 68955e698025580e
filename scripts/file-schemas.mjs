// The schema of each kind of file, put together from the parts that Reins checks one at a time. What depends on
// another file or key, such as the names of joints, is left open.
import { z } from "zod";
import { boardJointSchema } from "../dist/adapters/serial/board/settings.js";
import { servoSchema } from "../dist/adapters/serial/servos/calibration-file.js";
import { families, servoJointSchema } from "../dist/adapters/serial/servos/settings.js";
import { filePath } from "../dist/src/config/config.js";
import { algorithmNames, settingsSchemaOf } from "../dist/src/learn/algorithms.js";
import { camerasSchema } from "../dist/src/robot/description/cameras.js";
import { descriptionSchema } from "../dist/src/robot/description/description.js";
import { jointSchema, kindSchema, nameSchema } from "../dist/src/robot/description/joint.js";
import { actionSchema } from "../dist/src/robot/tasks/actions.js";
import { definitionSchema } from "../dist/src/robot/tasks/compose.js";
import { goalSchema } from "../dist/src/robot/tasks/goals.js";
import { offsetKeys } from "../dist/src/robot/tasks/offset-actions.js";
import { builtInReadings } from "../dist/src/robot/tasks/readings/index.js";
import { shapes, termKeys } from "../dist/src/robot/tasks/terms.js";
import { tipActionSchema } from "../dist/src/robot/tasks/tip-action.js";
import { drivers } from "../dist/src/workflows/drivers.js";
import { gymnasiumFields, settingsFields } from "../dist/src/workflows/experiment.js";
import { robotFields } from "../dist/src/workflows/robot-environment.js";
import { jsonSchemaOf } from "./json-schema.mjs";

const named = { $schema: z.string().optional() };
const amount = z.union([z.number(), z.string()]);
const jointNames = z.array(nameSchema).optional();
const anything = (keys) => Object.fromEntries(keys.map((key) => [key, z.unknown().optional()]));

/** One schema for each value of a key that has a default, since the key may be left out only for that value. */
function eachValue(field) {
  const { defaultValue, innerType } = field.def;
  return innerType.options.map((value) => [
    value,
    value === defaultValue ? z.literal(value).optional() : z.literal(value),
  ]);
}

function robot() {
  const wiring = boardJointSchema.extend(servoJointSchema(families.feetech).shape).partial().shape;
  const joints = eachValue(kindSchema.shape.mode).flatMap(([mode, modeField]) =>
    eachValue(kindSchema.shape.unit).map(([unit, unitField]) =>
      jointSchema({ mode, unit }).extend({ mode: modeField, unit: unitField, ...wiring }),
    ),
  );
  // The fastest rate allows the widest range of watchdog times.
  const blocks = Object.entries(drivers).map(([type, entry]) =>
    (entry.schema?.({ name: "NAME", rate: Infinity }) ?? z.looseObject({})).extend({ type: z.literal(type) }),
  );
  const description = descriptionSchema([]);
  const base = description.shape.base.unwrap();
  const withAnyJoint = (drive) =>
    drive.extend(
      Object.fromEntries(Object.entries(drive.shape).map(([key, it]) => [key, it.type === "enum" ? nameSchema : it])),
    );
  const pose = z.record(z.string(), amount).optional();
  return description.extend({
    joints: z.array(z.union(joints)).min(1),
    driver: z.union(blocks).optional(),
    model: filePath.optional(),
    cameras: camerasSchema,
    home: pose,
    park: pose,
    base: base.extend({ drive: z.union(base.shape.drive.options.map(withAnyJoint)) }).optional(),
    ...named,
  });
}

function terms(keys, known = {}) {
  const readings = Object.entries(builtInReadings);
  const byKeys = new Map();
  for (const [name, { keys = [] }] of readings) byKeys.set(keys.join(), [...(byKeys.get(keys.join()) ?? []), name]);
  const blocks = [...byKeys.values()].map((names) =>
    z.strictObject({ of: z.enum(names), ...anything([...keys, ...(builtInReadings[names[0]].keys ?? [])]), ...known }),
  );
  return z.array(z.union([z.enum(Object.keys(builtInReadings)), ...blocks]));
}

function task() {
  const actions = eachValue(actionSchema.shape.type).map(([type, field]) => {
    const own = { offset: offsetKeys, tip: tipActionSchema.shape }[type];
    return actionSchema.extend({ ...own, type: field, joints: jointNames });
  });
  const conditions = terms(termKeys.condition).optional().meta({ id: "conditions" });
  return definitionSchema.extend({
    tip: z.string().optional(),
    action: z.union(actions).optional(),
    start: z.record(z.string(), z.union([amount, z.tuple([amount, amount])])).optional(),
    goal: goalSchema.optional(),
    observe: terms(termKeys.observation).min(1),
    reward: terms(termKeys.reward, { weight: amount, shape: z.enum(Object.keys(shapes)).optional() }).optional(),
    end: conditions,
    success: conditions,
    ...named,
  });
}

async function experiment() {
  const sections = {};
  for (const name of algorithmNames) {
    // What is left out comes from the preset, so a schema's defaults would mislead.
    const fields = Object.entries((await settingsSchemaOf(name)).shape);
    const bare = fields.map(([key, field]) => [key, field.type === "default" ? field.unwrap().optional() : field]);
    sections[name] = z.strictObject(Object.fromEntries(bare)).optional();
  }
  const task = z.union([filePath, z.unknown().meta({ allOf: [{ $ref: "task.json" }] })]);
  const environments = z.object({ ...gymnasiumFields, ...robotFields, task, envOptions: z.looseObject({}) }).partial();
  return z
    .strictObject({ ...environments.shape, ...settingsFields, ...sections, ...named })
    .meta({ oneOf: [{ required: ["env"] }, { required: ["robot", "task"] }] });
}

function calibration() {
  const servos = z.object(named).catchall(servoSchema);
  return z.union([z.strictObject({ version: z.literal(1), joints: servos, ...named }), servos]);
}

/** By file name. */
export const fileSchemas = Object.fromEntries(
  Object.entries({ robot: robot(), task: task(), experiment: await experiment(), calibration: calibration() }).map(
    ([kind, schema]) => [`${kind}.json`, jsonSchemaOf(schema, `Reins ${kind} file`)],
  ),
);
