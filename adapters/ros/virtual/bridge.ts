import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import { InputError, messageOf } from "../../../src/core/errors.js";
import type { Reporter } from "../../../src/core/reporter.js";
import { field, numberOf, portableType, type RosVersion } from "../messages.js";

interface Watcher {
  /** A client may subscribe several times, and gets each message once. */
  readonly ids: Set<unknown>;
  throttleMs: number;
  sentAtMs: number;
}

export interface VirtualTopic {
  readonly type: string;
  readonly watchers: Map<WebSocket, Watcher>;
  /** The node in this process that takes its messages. */
  listener?: { readonly node: string; receive(message: unknown): void };
  /** Given to each new subscriber. */
  latched?: unknown;
  latches?: boolean;
}

/** `end` is given an action_msgs/GoalStatus, and the result. */
export type ActionServer = (goal: unknown, end: (status: number, result: object) => void) => void;

const host = "127.0.0.1";
const maxMessageBytes = 16 * 2 ** 20;
/** A client that has stopped reading misses messages, and does not fill this process's memory. */
const maxBacklogBytes = 2 ** 20;
const maxComplaints = 100;

/** Speaks the rosbridge protocol, in JSON, on loopback. Like the real one, it tells only its own log of errors. */
export class VirtualBridge {
  readonly topics = new Map<string, VirtualTopic>();
  readonly services = new Map<string, (request: unknown) => object | Promise<object>>();
  readonly actions = new Map<string, ActionServer>();
  readonly url: string;
  /** A silent link looks connected, but carries nothing. */
  #link: "up" | "silent" | "down" = "up";
  readonly #server: WebSocketServer;
  readonly #report: Reporter | undefined;
  readonly #complaints = new Set<string>();

  /** Port 0 is any that is free. */
  static async open(port: number, version: RosVersion, report?: Reporter): Promise<VirtualBridge> {
    if (port > 65535) throw new InputError(`Expected a port of up to 65535, found ${port}.`);
    const server = new WebSocketServer({ host, port, autoPong: false, maxPayload: maxMessageBytes });
    await once(server, "listening").catch((error: unknown) => {
      throw new InputError(`Cannot serve on port ${port}: ${messageOf(error)}. Choose another with --port.`);
    });
    return new VirtualBridge(server, version, report);
  }

  private constructor(
    server: WebSocketServer,
    readonly version: RosVersion,
    report: Reporter | undefined,
  ) {
    this.#server = server;
    this.#report = report;
    this.url = `ws://${host}:${(server.address() as AddressInfo).port}`;
    server.options.verifyClient = () => this.#link !== "down";
    server.on("connection", (client) => {
      client
        .on("message", (data: Buffer) => this.#link === "up" && this.#receive(client, data))
        .on("ping", (data) => this.#link === "up" && client.pong(data))
        .on("error", (error) => this.#complain(error))
        .on("close", () => this.topics.forEach(({ watchers }) => watchers.delete(client)));
    });
  }

  setLink(link: "up" | "silent" | "down"): void {
    this.#link = link;
    if (link === "down") for (const client of this.#server.clients) client.terminate();
  }

  /** Makes the topic if it is new. Throws if it has another type, or is new and is given none. */
  topic(name: string, type?: string): VirtualTopic {
    if (this.version === 1 && type?.includes("/msg/")) throw new Error(`${type} is not a ROS 1 type name`);
    const found = this.topics.get(name);
    if (found && type && found.type !== portableType(type)) throw new Error(`${name} is ${found.type}, not ${type}`);
    if (found) return found;
    if (!type) throw new Error(`${name} has not been advertised`);
    const made = { type: portableType(type), watchers: new Map() };
    this.topics.set(name, made);
    return made;
  }

  publish(topic: string, msg: unknown): void {
    const { watchers, listener, latches } = this.topic(topic);
    if (latches) this.topic(topic).latched = msg;
    const nowMs = performance.now();
    let text;
    for (const [client, watcher] of watchers) {
      if (nowMs - watcher.sentAtMs < watcher.throttleMs) continue;
      watcher.sentAtMs = nowMs;
      this.#send(client, (text ??= JSON.stringify({ op: "publish", topic, msg })));
    }
    try {
      listener?.receive(msg);
    } catch (error) {
      this.#complain(`${topic}: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    this.setLink("down");
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #send(client: WebSocket, text: string): void {
    if (this.#link === "up" && client.bufferedAmount < maxBacklogBytes) client.send(text);
  }

  #complain(error: unknown): void {
    const message = messageOf(error).slice(0, 200);
    if (this.#complaints.has(message) || this.#complaints.size >= maxComplaints) return;
    this.#complaints.add(message);
    this.#report?.(`Ignored a message: ${JSON.stringify(message)}`);
  }

  #receive(client: WebSocket, data: Buffer): void {
    try {
      this.#carryOut(client, JSON.parse(data.toString()));
    } catch (error) {
      this.#complain(error);
    }
  }

  #carryOut(client: WebSocket, request: unknown): void {
    const [op, id, args, written] = ["op", "id", "args", "type"].map((key) => field(request, key));
    const type = typeof written === "string" ? written : undefined;
    const named = (key: string): string => String(field(request, key)).replace(/^\/?/, "/");
    const reply = (answer: object): void => this.#send(client, JSON.stringify({ id, ...answer }));
    switch (op) {
      case "publish":
        return this.publish(named("topic"), field(request, "msg"));
      case "advertise":
        this.topic(named("topic"), type).latches ||= field(request, "latch") === true;
        return;
      case "unadvertise":
        return;
      case "subscribe": {
        const { watchers, latched } = this.topic(named("topic"), type);
        const watcher = watchers.get(client) ?? { ids: new Set(), throttleMs: Infinity, sentAtMs: -Infinity };
        watcher.throttleMs = Math.min(watcher.throttleMs, numberOf(field(request, "throttle_rate")) || 0);
        watchers.set(client, watcher).get(client)!.ids.add(id);
        if (latched) reply({ op: "publish", id: undefined, topic: named("topic"), msg: latched });
        return;
      }
      case "unsubscribe": {
        const { watchers } = this.topic(named("topic"));
        watchers.get(client)?.ids.delete(id);
        if (id === undefined || watchers.get(client)?.ids.size === 0) watchers.delete(client);
        return;
      }
      case "call_service": {
        const answer = { op: "service_response", service: field(request, "service") };
        return void this.#call(named("service"), args).then(
          (values) => reply({ ...answer, values, result: true }),
          (error: unknown) => reply({ ...answer, values: messageOf(error), result: false }),
        );
      }
      case "send_action_goal": {
        const answer = { op: "action_result", action: field(request, "action") };
        const server = this.actions.get(named("action"));
        if (!server) return reply({ ...answer, values: "there is no such action", result: false });
        return server(args, (status, values) => reply({ ...answer, values, status, result: true }));
      }
      default:
        throw new Error(`the operation ${JSON.stringify(op)} is not served`);
    }
  }

  async #call(name: string, request: unknown): Promise<object> {
    const service = this.services.get(name);
    if (!service) throw new Error(`Service ${name} does not exist`);
    return service(request);
  }
}
