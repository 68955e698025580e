import type { Connection } from "../link/connection.js";
import type { CommandSettings } from "../settings.js";
import { commandTopicOf } from "./outputs.js";

/** A bridge hands a new subscriber the last commands of a program that has just ended, but all at once. */
const leastStreamMs = 100;
const longestPauseMs = 500;

/**
 * Listens for another program's commands, from any computer, since ROS would mix them with ours. Messages do not
 * name their sender, so this only works until we send our own.
 */
export class Rivals {
  readonly #connection: Connection;
  readonly #streams = new Map<string, { firstMs: number; lastMs: number }>();

  constructor(connection: Connection, commands: readonly CommandSettings[]) {
    this.#connection = connection;
    for (const { topic, type } of commands.filter(({ kind }) => kind !== "gripper").map(commandTopicOf)) {
      const stream = { firstMs: -Infinity, lastMs: -Infinity };
      this.#streams.set(topic, stream);
      const receive = (): void => {
        const nowMs = performance.now();
        if (nowMs - stream.lastMs > longestPauseMs) stream.firstMs = nowMs;
        stream.lastMs = nowMs;
      };
      connection.subscribe({ topic, type, receive });
    }
  }

  /** Says so if commands are streaming now. */
  get problem(): string | undefined {
    for (const [topic, { firstMs, lastMs }] of this.#streams) {
      const isStreaming = lastMs - firstMs >= leastStreamMs && performance.now() - lastMs <= longestPauseMs;
      if (isStreaming) return `another program is commanding ${topic}. End it before arming.`;
    }
    return undefined;
  }

  stopListening(): void {
    for (const topic of this.#streams.keys()) this.#connection.unsubscribe(topic);
    this.#streams.clear();
  }
}
