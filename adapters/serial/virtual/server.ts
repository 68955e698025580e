import { lstatSync, symlinkSync, unlinkSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { type Cable, prepareFault } from "./faults.js";
import type { VirtualRobot } from "./robot.js";
import { serveOnTerminal, type Terminal } from "./terminal.js";

const stepMilliseconds = 4;
/** After a stall of this process the rest is skipped, or the servos would blame the silence on the host. */
const longestStepSeconds = 0.04;

/** Runs a virtual robot on the real clock. `port` is a symbolic link, so that it stays the same across a replug. */
export class VirtualRobotServer implements Cable {
  /** Settles once it has closed. Rejects if the simulator fails. */
  readonly finished: Promise<void>;
  readonly #robot: VirtualRobot;
  #terminal: Terminal | null = null;
  #running = true;

  constructor(
    robot: VirtualRobot,
    readonly port: string,
  ) {
    this.#robot = robot;
    this.plug();
    this.finished = this.#run().finally(() => {
      this.#running = false;
      this.unplug();
      return robot.mechanism.close();
    });
  }

  plug(): void {
    if (this.#terminal || !this.#running) return;
    this.#removeLink();
    const terminal = serveOnTerminal(this.#robot.bus);
    try {
      symlinkSync(terminal.path, this.port);
    } catch (error) {
      terminal.close();
      throw error;
    }
    this.#terminal = terminal;
  }

  unplug(): void {
    this.#removeLink();
    this.#terminal?.close();
    this.#terminal = null;
  }

  prepareFault(line: string): () => void {
    return prepareFault(line, this.#robot, this);
  }

  close(): Promise<void> {
    this.#running = false;
    return this.finished;
  }

  /** One may be left from a server that was killed. Anything else at that path is not ours. */
  #removeLink(): void {
    if (lstatSync(this.port, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(this.port);
  }

  async #run(): Promise<void> {
    let lastMilliseconds = performance.now();
    while (this.#running) {
      await setTimeout(stepMilliseconds);
      const elapsedMilliseconds = performance.now() - lastMilliseconds;
      lastMilliseconds += elapsedMilliseconds;
      await this.#robot.advance(Math.min(elapsedMilliseconds / 1000, longestStepSeconds));
    }
  }
}
