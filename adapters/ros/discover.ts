// Works out a robot file's `driver:` block from a running ROS system.
import { z } from "zod";
import { InputError, ReinsError } from "../../src/core/errors.js";
import type { BaseLimits, JointMode } from "../../src/core/limits.js";
import type { Reporter } from "../../src/core/reporter.js";
import { addressOf, Connection } from "./link/connection.js";
import { Graph, gripperActionOf, isActive } from "./link/graph.js";
import { field, lastPartOf, parentOf, types } from "./messages.js";

export interface DiscoveredRobot {
  readonly driver: object;
  readonly modes: Record<string, JointMode>;
  /** More top-level keys for the robot file. */
  readonly extra: object;
  readonly urdf: string | undefined;
}

interface Found {
  readonly command: {
    readonly kind: string;
    readonly topic: string;
    readonly joints?: string[];
    readonly parallel?: true;
  };
  readonly mode: JointMode;
  readonly joints: readonly string[];
  readonly extra?: object;
}

const answerSeconds = 3;
const positive = z.number().positive();
const oneName = z.union([z.string(), z.tuple([z.string()]).transform(([name]) => name)]);
const kindsByType = new Map<string | undefined, string>([
  [types.floats, "forward"],
  [types.trajectory, "trajectory"],
  [types.twist, "twist"],
  [types.twistStamped, "twistStamped"],
]);
/** Controllers also publish topics of those types, such as `cmd_vel_out`. */
const commandTopic = /\/(commands?|joint_trajectory|cmd_vel|cmd_vel_unstamped)$/;

/** `namespace` picks one robot where there are several. */
export function discoverRobot(url: string, namespace: string | undefined, report?: Reporter): Promise<DiscoveredRobot> {
  return Connection.borrow(url, async (connection) => {
    const graph = await Graph.read(connection, answerSeconds);
    if (!graph) throw new ReinsError(`rosapi does not answer at ${addressOf(url)}. Start it beside rosbridge.`);
    const space = namespace ?? onlyNamespace(graph);
    const found = await findControllers(graph, space, report);
    const inSpace = (type: string): string[] => graph.topicsOfType(type).filter((it) => it.startsWith(`${space}/`));
    const base = found.find(({ command }) => !command.joints);
    const odometries = base ? inSpace(types.odometry) : [];
    const driver = {
      type: "ros",
      url,
      namespace: space || undefined,
      state: inSpace(types.jointState).find((it) => it === `${space}/joint_states`) ?? "/joint_states",
      odometry: odometries.find((it) => parentOf(it) === parentOf(base!.command.topic)) ?? odometries.at(0),
      commands: found.map(({ command }) => command),
    };
    if (graph.topics.has("/clock")) report?.('If the robot is simulated, add "clock: /clock" to its driver.');
    return {
      driver,
      modes: Object.fromEntries(found.flatMap(({ joints, mode }) => joints.map((name) => [name, mode]))),
      extra: base?.extra ?? {},
      urdf: (await descriptionOf(connection, graph, space)) ?? (await descriptionOf(connection, graph, "")),
    };
  });
}

function commandTopicsOf(graph: Graph): string[] {
  return [...graph.topics.keys()].filter(
    (topic) => commandTopic.test(topic) && kindsByType.has(graph.topics.get(topic)),
  );
}

function onlyNamespace(graph: Graph): string {
  const spaces = [...new Set(commandTopicsOf(graph).map((topic) => parentOf(parentOf(topic))))];
  if (spaces.length <= 1) return spaces.at(0) ?? "";
  throw new InputError(
    `There are controllers in ${spaces.map((it) => it || "/").join(" and ")}. Pick one with --namespace.`,
  );
}

async function findControllers(graph: Graph, namespace: string, report?: Reporter): Promise<Found[]> {
  const found: Found[] = [];
  for (const controller of (await graph.controllers(namespace)) ?? []) {
    const node = `${namespace}/${controller.name}`;
    if (/broadcaster|StateController/i.test(controller.type)) continue;
    const described = isActive(controller) ? await describe(graph, node, controller.type) : undefined;
    const isTaken = found.some(({ joints }) => joints.some((name) => described?.joints.includes(name)));
    if (described && !isTaken) found.push(described);
    else report?.(`${node} is left out: ${isActive(controller) ? "Reins cannot command it" : "it is not active"}.`);
  }
  if (found.length > 0) return found;
  throw new ReinsError(
    `${namespace}/controller_manager has no active controller that Reins can command. ` +
      'Activate one, or write "commands:" by hand as docs/ros.md shows.',
  );
}

async function describe(graph: Graph, node: string, plugin: string): Promise<Found | undefined> {
  const action = gripperActionOf(plugin);
  if (action) {
    const joint = await graph.parameter(node, "joint", z.string());
    if (!joint) return undefined;
    return {
      command: {
        kind: "gripper",
        topic: `${node}/gripper_cmd`,
        joints: [joint],
        ...(action === "parallel" && { parallel: true }),
      },
      mode: "position",
      joints: [joint],
    };
  }
  const topic = commandTopicsOf(graph).find((it) => parentOf(it) === node);
  if (!topic) return undefined;
  const kind = kindsByType.get(graph.topics.get(topic))!;
  if (lastPartOf(topic).startsWith("cmd_vel")) return describeBase(graph, node, { kind, topic });

  const joints = await graph.jointsOf(node);
  const mode = kind === "trajectory" ? "position" : await graph.modeOf(node, plugin);
  return joints && mode && { command: { kind, topic, joints }, mode, joints };
}

async function describeBase(graph: Graph, node: string, command: Found["command"]): Promise<Found | undefined> {
  const number = (name: string): Promise<number | undefined> => graph.parameter(node, name, positive);
  const wheel = async (side: string): Promise<string | undefined> =>
    (await graph.parameter(node, `${side}_wheel_names`, oneName)) ?? graph.parameter(node, `${side}_wheel`, oneName);
  const [left, right] = [await wheel("left"), await wheel("right")];
  const [wheelRadius, wheelSeparation] = [await number("wheel_radius"), await number("wheel_separation")];
  if (!left || !right || !wheelRadius || !wheelSeparation) return undefined;
  // Where the controller sets no limit, the draft has a slow walking pace.
  const base: BaseLimits = {
    drive: { kind: "wheels", left, right, wheelRadius, wheelSeparation },
    linearVelocity: (await number("linear.x.max_velocity")) ?? 0.2,
    linearAcceleration: (await number("linear.x.max_acceleration")) ?? 0.5,
    angularVelocity: (await number("angular.z.max_velocity")) ?? 1,
    angularAcceleration: (await number("angular.z.max_acceleration")) ?? 2,
  };
  const seconds = await number("cmd_vel_timeout");
  const commandTimeout = seconds && { seconds, by: `cmd_vel_timeout of ${node}` };
  return { command, mode: "velocity", joints: [left, right], extra: { base, commandTimeout } };
}

/** ROS 2 has it on a latched topic, and ROS 1 in a parameter. */
async function descriptionOf(connection: Connection, graph: Graph, namespace: string): Promise<string | undefined> {
  const text = z.string().min(1);
  const topic = `${namespace}/robot_description`;
  if (graph.version === 1) return graph.parameter(namespace, "robot_description", text);
  if (!graph.topics.has(topic)) return undefined;
  const message = await new Promise((receive) => {
    connection.subscribe({ topic, type: types.string, receive });
    setTimeout(receive, answerSeconds * 1000).unref();
    void connection.closed.then(receive);
  });
  return (
    text.safeParse(field(message, "data")).data ??
    graph.parameter(`${namespace}/robot_state_publisher`, "robot_description", text)
  );
}
