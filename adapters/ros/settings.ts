import { z } from "zod";
import type { Config } from "../../src/config/config.js";
import type { DriverSetup } from "../../src/config/driver-setup.js";
import { suggest } from "../../src/config/nearest.js";
import { positiveQuantity, quantity } from "../../src/config/units.js";
import type { JointMode, Limits } from "../../src/core/limits.js";
import { portableType } from "./messages.js";
import { type TwistMap, twistMapOf } from "./twist.js";

const namePattern = /^\/?[A-Za-z_]\w*(\/\w+)*$/;
const nameHelp = 'expected a ROS name such as "/joint_states": letters, digits and underscores, between slashes.';

const urlHelp = 'expected the address of rosbridge, such as "ws://127.0.0.1:9090".';

export const urlSchema = z.url({ protocol: /^wss?$/, error: urlHelp }).regex(/^[^#]*$/, urlHelp);

export const namespaceSchema = z
  .string()
  .transform((text) => text.replace(/^\/?/, "/").replace(/\/$/, ""))
  .refine((name) => name === "" || namePattern.test(name), nameHelp)
  .default("");

const maxSignalSize = 4096;

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function settingsSchema(namespace: string) {
  const name = z
    .string()
    .regex(namePattern, nameHelp)
    .transform((text) => (text.startsWith("/") ? text : `${namespace}/${text}`));
  const nameOrOff = z.union([name, z.literal(false)]);
  const joints = z.array(z.string()).min(1);
  const size = z.int().min(1).max(maxSignalSize).default(1);
  const kind = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
    z.strictObject({ kind: z.literal(kind), topic: name, ...shape });

  const command = z.discriminatedUnion("kind", [
    kind("forward", { joints }),
    kind("jointState", { joints }),
    kind("trajectory", { joints, seconds: positiveQuantity("s").optional() }),
    kind("gripper", {
      joints: joints.length(1),
      maxEffort: z.number().positive().optional(),
      parallel: z.boolean().default(false),
    }),
    kind("twist", {}),
    kind("twistStamped", { frame: z.string().default("base_link") }),
  ]);
  const signal = z.discriminatedUnion("kind", [
    kind("pose", {
      frame: z.string().min(1),
      axes: z.array(z.enum(["x", "y", "z", "heading", "qw", "qx", "qy", "qz"])).default(["x", "y", "z"]),
    }),
    kind("imu", { part: z.enum(["orientation", "angular_velocity", "linear_acceleration"]) }),
    kind("scan", { sectors: size }),
    kind("field", {
      type: z
        .string()
        .transform(portableType)
        .pipe(z.string().regex(/^\w+\/\w+$/, 'expected a message type such as "std_msgs/Float64".')),
      path: z
        .string()
        .regex(/^\w+(\.\w+|\[\d+\])*$/, 'expected a path such as "wrench.force.z" or "ranges[0]".')
        .transform((path) => path.split(/\W+/).filter(Boolean)),
      size,
    }),
  ]);
  const wait = quantity("s", z.number().positive().max(600));
  return z.strictObject({
    type: z.literal("ros"),
    url: urlSchema.default("ws://127.0.0.1:9090"),
    namespace: namespaceSchema,
    version: z.literal([1, 2]).optional(),
    state: name.prefault("joint_states"),
    odometry: name.optional(),
    commands: z.array(command).min(1),
    signals: z.record(z.string(), signal).default({}),
    stop: nameOrOff.prefault("reins/stop"),
    diagnostics: nameOrOff.prefault("/diagnostics"),
    clock: name.optional(),
    reset: name.optional(),
    startupSeconds: wait.default(3),
    rosapiSeconds: wait.default(2),
  });
}

type Written = z.output<ReturnType<typeof settingsSchema>>;
type WrittenCommand = Written["commands"][number];

export type SignalSettings = Written["signals"][string];

export type CommandSettings = WrittenCommand & {
  /** Its joints' places among the robot's, and the mode that they share. */
  readonly indices: readonly number[];
  readonly mode: JointMode;
};

/** The `driver:` block, with every name made absolute. */
export interface RosSettings extends Omit<Written, "commands"> {
  readonly limits: DriverSetup["limits"];
  readonly commands: readonly CommandSettings[];
  /** Set where the base takes a twist. Its two joints are then measured by odometry. */
  readonly twist: TwistMap | undefined;
}

/** What odometry gives, under the names that a simulated base uses. */
export const odometrySignals = { pose: "odometry", velocity: "odometry_velocity" } as const;

export function parseSettings({ limits, driver }: DriverSetup): RosSettings {
  const written = driver.parse(settingsSchema(driver.at("namespace").parse(namespaceSchema)));
  const commands = written.commands.map((command, at) => placeCommand(command, limits, driver.at("commands", at)));

  limits.joints.forEach(({ name }, joint) => {
    const count = commands.flatMap(({ indices }) => indices).filter((index) => index === joint).length;
    if (count !== 1)
      throw driver.at("commands").error(`joint "${name}" must be commanded once, and is ${count} times.`);
  });
  const shared = commands.findIndex(({ topic }, at) => commands.findIndex((other) => other.topic === topic) < at);
  if (shared >= 0) throw driver.at("commands", shared, "topic").error("an earlier command has this topic.");
  if (commands.some(({ topic }) => topic === written.state)) {
    throw driver.at("commands").error(`${written.state} is the state, where commands would pass for measurements.`);
  }

  const parallel = commands.findIndex((command) => command.kind === "gripper" && command.parallel);
  if (parallel >= 0 && written.version === 1)
    throw driver.at("commands", parallel).error("ROS 1 has no parallel action.");

  const takesTwist = commands.some((command) => !("joints" in command));
  if (takesTwist && !written.odometry) throw driver.error('a twist needs "odometry:", its nav_msgs/Odometry topic.');
  const taken = written.odometry && Object.values(odometrySignals).find((name) => name in written.signals);
  if (taken) throw driver.at("signals", taken).error("odometry already gives a signal of this name.");

  const twist = takesTwist && limits.base ? twistMapOf(limits.base.drive, limits.joints) : undefined;
  return { ...written, limits, commands, twist };
}

function placeCommand(command: WrittenCommand, { joints, base }: Limits, written: Config): CommandSettings {
  if (!("joints" in command)) {
    if (!base) throw written.error('a twist needs "base:" in the robot file, with the limits of the base.');
    return { ...command, indices: twistMapOf(base.drive, joints).joints, mode: "velocity" };
  }
  const names = joints.map(({ name }) => name);
  const indices = command.joints.map((name, at) => {
    if (names.includes(name)) return names.indexOf(name);
    throw written.at("joints", at).error(`there is no joint "${name}". ${suggest(name, names)}`);
  });
  const first = joints[indices[0]];
  const mode = command.kind === "trajectory" || command.kind === "gripper" ? "position" : first.mode;
  const odd = indices.map((index) => joints[index]).find((joint) => joint.mode !== mode);
  if (odd) throw written.at("joints").error(`this command carries ${mode}, and "${odd.name}" is in ${odd.mode} mode.`);
  if (command.kind !== "gripper") return { ...command, indices, mode };

  const share = ("gripper" in first && first.gripper?.effortShare) || 1;
  const maxEffort = command.maxEffort ?? (first.effort && first.effort * share);
  if (!maxEffort) throw written.error(`give "maxEffort" here, or "effort" for joint "${first.name}", to cap the grip.`);
  return { ...command, maxEffort, indices, mode };
}
