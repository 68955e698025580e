import type { Connection } from "../link/connection.js";
import { type RosVersion, timeMessage, types } from "../messages.js";
import type { CommandSettings, RosSettings } from "../settings.js";
import { twistMessage } from "../twist.js";
import { GripperAction } from "./gripper-action.js";

/** One controller's share of a command, for the life of one connection. */
export interface Output {
  readonly command: CommandSettings;
  /** `values` has one entry for each of the command's joints. */
  send(values: number[]): void;
  /** Forgets what was last sent. */
  rewind?(): void;
  close?(): Promise<void>;
}

export interface OutputContext {
  readonly settings: RosSettings;
  readonly connection: Connection;
  readonly version: RosVersion | undefined;
  header(frame: string): object;
}

const commandTypes = {
  forward: types.floats,
  jointState: types.jointState,
  trajectory: types.trajectory,
  twist: types.twist,
  twistStamped: types.twistStamped,
  gripper: types.gripperGoal,
} as const;

/** For a gripper this is where ROS 1 takes its goals. ROS 2's actions have no such topic. */
export function commandTopicOf({ kind, topic }: CommandSettings): { topic: string; type: string } {
  return { topic: kind === "gripper" ? `${topic}/goal` : topic, type: commandTypes[kind] };
}

function encoderOf(command: CommandSettings, context: OutputContext): (values: number[]) => object {
  const { settings, version } = context;
  const twist = ([first, second]: number[]): object => twistMessage(...settings.twist!.toTwist(first, second));
  switch (command.kind) {
    case "forward":
      return (data) => ({ data });
    case "jointState":
      return (values) => ({ header: context.header(""), name: command.joints, [command.mode]: values });
    case "trajectory": {
      const time_from_start = timeMessage(command.seconds ?? 1 / settings.limits.rate, version);
      // No header means "start now" by the controller's own clock. It refuses a last point that has a velocity.
      return (positions) => ({ joint_names: command.joints, points: [{ positions, time_from_start }] });
    }
    case "twist":
      return twist;
    case "twistStamped":
      return (values) => ({ header: context.header(command.frame), twist: twist(values) });
    case "gripper":
      if (command.parallel)
        return (position) => ({ command: { name: command.joints, position, effort: [command.maxEffort] } });
      return ([position]) => ({ command: { position, max_effort: command.maxEffort } });
  }
}

export async function openOutput(command: CommandSettings, context: OutputContext): Promise<Output> {
  const { connection, settings, version } = context;
  const encode = encoderOf(command, context);
  if (command.kind === "gripper" && version !== 1) {
    const action = await GripperAction.open(settings.url, command.topic, connection);
    const actionType = command.parallel ? types.parallelGripperAction : types.gripperAction;
    return { ...onChange(command, (values) => action.send(actionType, encode(values))), close: () => action.close() };
  }
  const { topic, type } = commandTopicOf(command);
  connection.advertise(topic, type);
  if (command.kind !== "gripper") return { command, send: (values) => connection.publish(topic, encode(values)) };
  return onChange(command, (values) => {
    connection.publish(topic, { goal: encode(values) });
    return true;
  });
}

/** Each goal pre-empts the last and restarts the gripper's test for a stall, so a goal is not repeated. */
function onChange(command: CommandSettings, trySending: (values: number[]) => boolean): Output {
  let sent = NaN;
  return {
    command,
    send(values) {
      if (values[0] !== sent && trySending(values)) sent = values[0];
    },
    rewind: () => void (sent = NaN),
  };
}
