// rosbridge reports no errors: a wrong topic, type or QoS only shows as silence. These checks name the likely cause.
import { suggest } from "../../../src/config/nearest.js";
import { commandTopicOf } from "../commands/outputs.js";
import { lastPartOf, parentOf } from "../messages.js";
import type { CommandSettings } from "../settings.js";
import type { Subscription } from "./connection.js";
import { type Graph, gripperActionOf, isActive } from "./graph.js";

export const noRosapiWarning =
  "rosapi does not answer, so it is not known whether anything listens to the command topics. " +
  'Start rosapi, or raise "rosapiSeconds" if it is only slow.';

function otherTopics(graph: Graph, topic: string, type: string): string {
  const others = graph.topicsOfType(type).filter((other) => other !== topic);
  return others.length > 0 ? suggest(topic, others) : `No other topic has type ${type}.`;
}

function wrongType(graph: Graph, topic: string, type: string): string | undefined {
  const found = graph.topics.get(topic);
  return found && found !== type ? `${topic} has type ${found}, and the robot file makes it ${type}.` : undefined;
}

/** Why nothing may be arriving on a topic. */
export function explainSilence({ topic, type }: Subscription, graph: Graph | undefined): string {
  const causes = "that its publisher or controller is active, that its QoS suits rosbridge, and rosbridge's own log";
  if (!graph?.topics.size)
    return `nothing arrives on ${topic}. Check the topic's name, that its type is ${type}, ${causes}.`;
  if (!graph.topics.has(topic)) return `there is no topic ${topic}. ${otherTopics(graph, topic, type)}`;
  return wrongType(graph, topic, type) ?? `nothing arrives on ${topic}. Check ${causes}.`;
}

/** Why a command would be ignored or misread, if the graph shows a reason. */
export async function commandProblem(commands: readonly CommandSettings[], graph: Graph): Promise<string | undefined> {
  let problem;
  // Listeners come first, since a call to a controller manager that is not there can hold up all that follow.
  for (const command of commands) problem ??= await listenerProblem(command, graph);
  for (const command of commands) problem ??= await controllerProblem(command, graph);
  return problem;
}

async function listenerProblem(command: CommandSettings, graph: Graph): Promise<string | undefined> {
  if (command.kind === "gripper" && (graph.version === 2 || graph.topics.size === 0)) {
    const servers = await graph.actionServers();
    // Some releases of rosapi list none at all.
    if (!servers?.length || servers.includes(command.topic)) return undefined;
    return `there is no action ${command.topic}. ${suggest(command.topic, servers)}`;
  }
  const { topic, type } = commandTopicOf(command);
  if ((await graph.subscribers(topic))?.length !== 0) return wrongType(graph, topic, type);
  return `nothing listens to ${topic}. Check its name, and that its controller is loaded and active. ${otherTopics(graph, topic, type)}`;
}

async function controllerProblem(command: CommandSettings, graph: Graph): Promise<string | undefined> {
  const node = parentOf(command.topic);
  if (node === "") return undefined;
  // A ROS 2 controller listens as soon as it is configured, and ignores what it hears until it is active.
  const controller = (await graph.controllers(parentOf(node)))?.find(({ name }) => name === lastPartOf(node));
  if (!controller) return undefined;
  if (!isActive(controller))
    return `the controller ${node} is ${controller.state}, so it ignores commands. Activate it.`;
  if (controller.is_chained) return `the controller ${node} is chained to another, so it ignores its topic.`;
  if (command.kind === "gripper") {
    const action = gripperActionOf(controller.type);
    if (!action || (action === "parallel") === command.parallel) return undefined;
    return `${node} is a ${controller.type}, so its command needs "parallel: ${!command.parallel}".`;
  }
  if (command.kind !== "forward") return undefined;

  // Its message is bare numbers, so a speed controller would take a position for a speed.
  const mode = await graph.modeOf(node, controller.type);
  if (mode && mode !== command.mode) return `${command.topic} takes ${mode}, and the robot file sends ${command.mode}.`;
  const joints = await graph.jointsOf(node);
  if (!joints || joints.join() === command.joints.join()) return undefined;
  return `${command.topic} takes [${joints.join(", ")}] in that order, and the robot file sends [${command.joints.join(", ")}].`;
}
