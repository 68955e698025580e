import { Connection } from "../link/connection.js";

/** A goal that has not ended by now may be stalled on an object, and must not hold up the next. */
const longestWaitMs = 100;

/**
 * ROS 2's gripper action. The bridge may hold back all else from a client until its goal has ended. So goals have a
 * connection to themselves, with at most one under way, and a new connection takes over from one that is held up.
 */
export class GripperAction {
  readonly #url: string;
  readonly #name: string;
  readonly #main: Connection;
  #connection: Connection;
  #busySinceMs = NaN;
  #replacing: Promise<void> | undefined;

  /** `main` is the robot's link, which is closed if the gripper can no longer be reached. */
  static async open(url: string, name: string, main: Connection): Promise<GripperAction> {
    return new GripperAction(url, name, main, await Connection.open(url));
  }

  private constructor(url: string, name: string, main: Connection, connection: Connection) {
    this.#url = url;
    this.#name = name;
    this.#main = main;
    this.#connection = connection;
  }

  /** Sends now or never, and says which. */
  send(actionType: string, goal: object): boolean {
    const connection = this.#connection;
    if (!connection.isOpen || performance.now() - this.#busySinceMs > longestWaitMs)
      this.#replacing ??= this.#replace();
    if (this.#replacing || !Number.isNaN(this.#busySinceMs)) return false;
    this.#busySinceMs = performance.now();
    connection.sendGoal(this.#name, actionType, goal, () => {
      if (connection === this.#connection) this.#busySinceMs = NaN;
    });
    return true;
  }

  async close(): Promise<void> {
    await this.#replacing;
    await this.#connection.close();
  }

  async #replace(): Promise<void> {
    void this.#connection.close();
    try {
      this.#connection = await Connection.open(this.#url);
      this.#busySinceMs = NaN;
      this.#replacing = undefined;
    } catch {
      await this.#main.close();
    }
  }
}
