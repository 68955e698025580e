import { ReinsError } from "../../../src/core/errors.js";
import { types } from "../messages.js";
import { Action, Ros, Service, Topic } from "./roslib.js";
import { Transport } from "./transport.js";

export interface Subscription {
  readonly topic: string;
  readonly type: string;
  /** How many messages the bridge may hold back for us. By default only the newest. */
  readonly queueLength?: number;
  receive(message: unknown): void;
}

/** Without a password that it may hold. */
export function addressOf(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}

/**
 * One connection to rosbridge. roslib keeps what is sent while it is disconnected, and sends it all on reconnecting.
 * So nothing reaches roslib unless the socket is open, and no `Ros` ever connects twice.
 */
export class Connection {
  /** Resolves with the reason, once it has ended. */
  readonly closed: Promise<string>;
  readonly #ros: Ros;
  readonly #transport: Transport;
  readonly #subscribed = new Map<string, Topic>();

  static async open(url: string): Promise<Connection> {
    const connection = new Connection(new Transport(url));
    const opened = new Promise<null>((resolve) => connection.#ros.once("connection", () => resolve(null)));
    await connection.#ros.connect(url);
    const refusal = await Promise.race([opened, connection.closed]);
    if (refusal === null) return connection;
    const remedy = "Check the address, and that rosbridge_websocket is running.";
    throw new ReinsError(`Cannot reach rosbridge at ${addressOf(url)}: ${refusal}. ${remedy}`);
  }

  /**
   * Service calls get a connection of their own, because ROS 2's bridge holds back all else from a client while a
   * call is under way, and commands would pile up behind it.
   */
  static async borrow<Result>(url: string, use: (connection: Connection) => Promise<Result>): Promise<Result> {
    const connection = await Connection.open(url);
    try {
      return await use(connection);
    } finally {
      await connection.close();
    }
  }

  private constructor(transport: Transport) {
    this.#transport = transport;
    this.#ros = new Ros({ transportFactory: async () => transport });
    this.closed = new Promise((resolve) => transport.once("close", () => resolve(transport.reason)));
  }

  get isOpen(): boolean {
    return this.#transport.isOpen();
  }

  /** How far behind the bridge may fall before the link is cut. */
  setPatience(seconds: number): void {
    this.#transport.patienceSeconds = seconds;
  }

  subscribe(subscription: Subscription): void {
    if (!this.isOpen) return;
    const { topic: name, type, queueLength = 1 } = subscription;
    const topic = this.#subscribed.get(name) ?? this.#topic(name, type, queueLength);
    this.#subscribed.set(name, topic);
    topic.subscribe((message) => subscription.receive(message));
  }

  /** ROS 2's bridge fits its QoS to the publishers that exist when it subscribes, so a later one may never match. */
  resubscribe(name: string): void {
    const topic = this.#subscribed.get(name);
    if (!topic || !this.isOpen) return;
    const [first] = topic.listeners("message");
    topic.unsubscribe();
    topic.off("message", first).subscribe(first);
  }

  unsubscribe(name: string): void {
    if (this.isOpen) this.#subscribed.get(name)?.unsubscribe();
    this.#subscribed.delete(name);
  }

  advertise(topic: string, type: string): void {
    if (this.isOpen) this.#topic(topic, type, 0).advertise();
  }

  /** Sends now or never. */
  publish(topic: string, msg: object): void {
    if (this.isOpen) this.#ros.callOnConnection({ op: "publish", topic, msg });
  }

  /** Rejects if the call fails, or has no answer in time. */
  call(name: string, request: object, seconds: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const fail = (reason: unknown): void => {
        clearTimeout(timer);
        reject(new ReinsError(`${name} failed: ${typeof reason === "string" ? reason : JSON.stringify(reason)}`));
      };
      // An answer that came while this process was stalled is read before the call is given up.
      const timer = setTimeout(() => setImmediate(fail, `there was no answer in ${seconds} s`), seconds * 1000);
      void this.closed.then(fail);
      const succeed = (response: unknown): void => {
        clearTimeout(timer);
        resolve(response);
      };
      // The bridge looks the type up itself. Newer ones give up after 5 s, unless they are told how long to wait.
      const service = new Service({ ros: this.#ros, name, serviceType: "" });
      if (this.isOpen) service.callService(request, succeed, fail, seconds);
    });
  }

  /** For ROS 2. `ended` is called whether or not the goal was met. */
  sendGoal(name: string, actionType: string, goal: object, ended: () => void): void {
    if (this.isOpen) new Action({ ros: this.#ros, name, actionType }).sendGoal(goal, ended, undefined, ended);
  }

  async close(): Promise<void> {
    // Otherwise ROS 1's bridge logs an error for each message that it can no longer deliver.
    for (const name of this.#subscribed.keys()) this.unsubscribe(name);
    this.#transport.close();
    await this.closed;
  }

  #topic(name: string, messageType: string, queue_length: number): Topic {
    // In JSON a scanner's "too close" and its "nothing there" are both null. CBOR keeps them apart, but fails on some types.
    const compression = messageType === types.scan ? "cbor" : "none";
    const options = { name, messageType, compression, queue_length, queue_size: 1, reconnect_on_close: false };
    return new Topic({ ros: this.#ros, ...options });
  }
}
