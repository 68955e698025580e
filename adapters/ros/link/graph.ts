import { z } from "zod";
import { type JointMode, jointModes } from "../../../src/core/limits.js";
import { portableType, type RosVersion } from "../messages.js";
import type { Connection } from "./connection.js";

const names = z.array(z.string());
const subscribersSchema = z.object({ subscribers: names });
const controllerSchema = z.object({
  name: z.string(),
  state: z.string(),
  type: z.string().default(""),
  is_chained: z.boolean().default(false),
});
const modeSchema = z.enum(jointModes);

export type ControllerState = z.output<typeof controllerSchema>;

/** What rosapi and controller managers say of a running ROS system. Each question is undefined if it gets no answer. */
export class Graph {
  /** From each topic to its type, as `pkg/Type`. Empty if rosapi does not list them. */
  readonly topics: ReadonlyMap<string, string>;
  readonly version: RosVersion;
  readonly #connection: Connection;
  readonly #seconds: number;
  readonly #controllers = new Map<string, ControllerState[] | undefined>();

  /** Undefined where rosapi is not running. */
  static async read(connection: Connection, seconds: number): Promise<Graph | undefined> {
    // A bridge may be set up to allow only some services.
    const [listing, listeners] = await Promise.all([
      ask(connection, seconds, "/rosapi/topics", {}, z.object({ topics: names, types: names })),
      ask(connection, seconds, "/rosapi/subscribers", { topic: "/rosout" }, subscribersSchema),
    ]);
    return (listing ?? listeners) && new Graph(connection, seconds, listing?.topics ?? [], listing?.types ?? []);
  }

  private constructor(connection: Connection, seconds: number, topics: string[], types: string[]) {
    this.topics = new Map(topics.map((topic, at) => [topic, portableType(types[at] ?? "")]));
    this.version = types.some((type) => type.includes("/msg/")) ? 2 : 1;
    this.#connection = connection;
    this.#seconds = seconds;
  }

  topicsOfType(type: string): string[] {
    return [...this.topics.keys()].filter((topic) => this.topics.get(topic) === type);
  }

  async subscribers(topic: string): Promise<string[] | undefined> {
    return (await this.#ask("/rosapi/subscribers", { topic }, subscribersSchema))?.subscribers;
  }

  async actionServers(): Promise<string[] | undefined> {
    return (await this.#ask("/rosapi/action_servers", {}, z.object({ action_servers: names })))?.action_servers;
  }

  async controllers(namespace: string): Promise<ControllerState[] | undefined> {
    if (!this.#controllers.has(namespace)) {
      const service = `${namespace}/controller_manager/list_controllers`;
      const answer = await this.#ask(service, {}, z.object({ controller: z.array(controllerSchema) }));
      this.#controllers.set(namespace, answer?.controller);
    }
    return this.#controllers.get(namespace);
  }

  /** A node's parameter. In ROS 1 the node is only a namespace. */
  async parameter<Value>(node: string, name: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const request = { name: this.version === 2 ? `${node}:${name}` : `${node}/${name.replaceAll(".", "/")}` };
    const answer = await this.#ask("/rosapi/get_param", request, z.object({ value: z.string() }));
    try {
      return answer && schema.parse(JSON.parse(answer.value));
    } catch {
      return undefined;
    }
  }

  jointsOf(controller: string): Promise<string[] | undefined> {
    return this.parameter(controller, "joints", names.min(1));
  }

  /** What a forward controller takes its numbers for. */
  async modeOf(controller: string, plugin: string): Promise<JointMode | undefined> {
    // The type's last word says it: effort_controllers/JointGroupPositionController takes positions.
    const named = modeSchema.safeParse(/Group(\w+)Controller$/.exec(plugin)?.[1].toLowerCase()).data;
    return named ?? this.parameter(controller, "interface_name", modeSchema);
  }

  #ask<Answer>(service: string, request: object, schema: z.ZodType<Answer>): Promise<Answer | undefined> {
    return ask(this.#connection, this.#seconds, service, request, schema);
  }
}

export function isActive({ state }: ControllerState): boolean {
  return state === "active" || state === "running";
}

/** Which action a gripper's controller serves. Undefined for a controller of any other type. */
export function gripperActionOf(plugin: string): "plain" | "parallel" | undefined {
  if (!plugin.endsWith("/GripperActionController")) return undefined;
  return plugin.startsWith("parallel_gripper") ? "parallel" : "plain";
}

async function ask<Answer>(
  connection: Connection,
  seconds: number,
  service: string,
  request: object,
  schema: z.ZodType<Answer>,
): Promise<Answer | undefined> {
  return schema.safeParse(await connection.call(service, request, seconds).catch(() => undefined)).data;
}
