import { z } from "zod";
import { portableType, type RosVersion } from "../messages.js";
import type { Connection } from "./connection.js";

const names = z.array(z.string());
const subscribersSchema = z.object({ subscribers: names });
const controllerSchema = z.object({ name: z.string(), state: z.string(), type: z.string().default("") });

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

  #ask<Answer>(service: string, request: object, schema: z.ZodType<Answer>): Promise<Answer | undefined> {
    return ask(this.#connection, this.#seconds, service, request, schema);
  }
}

export function isActive({ state }: ControllerState): boolean {
  return state === "active" || state === "running";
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
