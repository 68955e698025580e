import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../src/core/errors.js";
import type { Reporter } from "../../../src/core/reporter.js";
import type { RosSettings } from "../settings.js";
import type { Source } from "../state/source.js";
import { commandProblem, explainSilence, noRosapiWarning } from "./checks.js";
import { addressOf, Connection } from "./connection.js";
import { Graph } from "./graph.js";

export interface LinkUser {
  /** Called for each new connection. */
  createSources(): readonly Source[];
  /** State is arriving, and something listens. */
  attach(connection: Connection): Promise<void>;
  lost(message: string): void;
}

const pollSeconds = 0.02;
const retrySeconds = 0.5;
const recheckSeconds = 2;
/** A listener misses what is published before it has found the publisher. */
const discoverySeconds = 0.25;

/** Keeps a checked connection to the bridge, and makes a new one whenever it is lost. */
export class Link {
  /** Why the robot may not be armed. Null once all is ready. */
  problem: string | null = "the link to rosbridge is starting.";
  connection: Connection | undefined;

  readonly #settings: RosSettings;
  readonly #user: LinkUser;
  readonly #report: Reporter | undefined;
  readonly #closing = new AbortController();
  #graph: Graph | undefined;
  #hasRosapi = true;
  #commandProblem: string | undefined;
  #isAwaiting = true;
  #kept: Promise<void> = Promise.resolve();

  constructor(settings: RosSettings, user: LinkUser, report: Reporter | undefined) {
    this.#settings = settings;
    this.#user = user;
    this.#report = report;
  }

  /** Throws if the bridge cannot be reached. Any other trouble is left in `problem`, since it may yet clear. */
  async open(): Promise<void> {
    this.#kept = this.#keep(await this.#connect());
    const giveUpAt = performance.now() + this.#settings.startupSeconds * 1000;
    while (this.problem !== null && (performance.now() < giveUpAt || !this.#isAwaiting)) await this.#pause(pollSeconds);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.connection?.close();
    await this.#kept;
  }

  get #isClosing(): boolean {
    return this.#closing.signal.aborted;
  }

  async #connect(): Promise<Connection> {
    await this.#checkCommands();
    return (this.connection = await Connection.open(this.#settings.url));
  }

  async #keep(first: Connection): Promise<void> {
    let connection: Connection | undefined = first;
    while (!this.#isClosing) {
      if (connection) {
        const preparing = this.#prepare(connection).catch((error: unknown) => (this.problem = messageOf(error)));
        const reason = await connection.closed;
        const message = `the link to rosbridge at ${addressOf(this.#settings.url)} was lost: ${reason}.`;
        this.#user.lost(message);
        await preparing;
        this.problem = message;
      }
      await this.#pause(retrySeconds);
      connection = this.#isClosing ? undefined : await this.#connect().catch(() => undefined);
    }
    await connection?.close();
  }

  async #prepare(connection: Connection): Promise<void> {
    const sources = this.#user.createSources();
    for (const source of sources) connection.subscribe(source);
    const silent = (): Source[] => sources.filter((source) => source.isAwaited);

    for (let polls = 1; connection.isOpen; polls++) {
      const problems = silent().map((source) => source.shortfall ?? explainSilence(source, this.#graph));
      if (this.#commandProblem) problems.push(this.#commandProblem);
      if (problems.length === 0) return this.#attach(connection);
      this.problem = problems.join(" Also, ");
      await this.#pause(pollSeconds);
      if (polls % (recheckSeconds / pollSeconds) !== 0) continue;
      for (const { topic } of silent()) connection.resubscribe(topic);
      await this.#checkCommands().catch(() => {});
    }
  }

  async #attach(connection: Connection): Promise<void> {
    this.#isAwaiting = false;
    try {
      await this.#user.attach(connection);
      await this.#pause(discoverySeconds);
      if (connection.isOpen) this.problem = null;
    } finally {
      this.#isAwaiting = true;
    }
  }

  async #checkCommands(): Promise<void> {
    if (!this.#hasRosapi || this.#isClosing) return;
    const { url, rosapiSeconds, commands } = this.#settings;
    await Connection.borrow(url, async (connection) => {
      const graph = await Graph.read(connection, rosapiSeconds);
      if (!graph) {
        this.#report?.(`Warning: ${noRosapiWarning}`);
        // One that has answered before may only be restarting, along with the bridge.
        this.#hasRosapi = this.#graph !== undefined;
      }
      this.#graph = graph;
      this.#commandProblem = graph && (await commandProblem(commands, graph));
    });
  }

  #pause(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.#closing.signal }).catch(() => {});
  }
}
