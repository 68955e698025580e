import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { InputError, ReinsError } from "../../src/core/errors.js";
import { packagePath } from "../../src/core/package.js";
import type { Reporter } from "../../src/core/reporter.js";
import { newToken } from "../../src/core/token.js";
import { schemaDescriptor } from "./protocol.js";

const keptLines = 30;
const graceMs = 2000;
const exitBadInput = 2;

/** A Python process. It does not keep Node alive, and it ends when Node does. */
export class PythonProcess {
  /** Resolves once the process is gone, with an error that tells how it ended. */
  readonly ended: Promise<ReinsError>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: string[] = [];

  /** `name` is for messages. */
  constructor(python: string, script: string, name: string, report?: Reporter) {
    const child = spawn(python, ["-u", packagePath("adapters", "mujoco", script)], {
      // In a process group of its own, the terminal's Ctrl-C does not reach it.
      detached: true,
      windowsHide: true,
      // The cores belong to the learner.
      env: { ...process.env, OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1", PYGAME_HIDE_SUPPORT_PROMPT: "1" },
    });
    this.#child = child;
    child.unref();
    for (const pipe of child.stdio) (pipe as Socket).on("error", () => {}).unref();

    createInterface({ input: child.stderr }).on("line", (line) => {
      if (this.#lines.push(line) > keptLines) this.#lines.shift();
      report?.(line);
    });
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(new InputError(`Cannot run the Python "${python}": ${error.message}`)));
      child.on("exit", (status, signal) => {
        const finish = () => {
          clearTimeout(timer);
          const Failure = status === exitBadInput ? InputError : ReinsError;
          resolve(new Failure(`${name} stopped (${signal ?? `exit status ${status}`}).${this.lastWords}`));
        };
        // Whatever the user's code started may hold the pipes open.
        this.#signal("SIGKILL");
        const timer = setTimeout(finish, graceMs);
        child.on("close", finish);
      });
    });
  }

  writeLine(line: string): void {
    this.#child.stdin.write(`${line}\n`);
  }

  onLine(listener: (line: string) => void): void {
    createInterface({ input: this.#child.stdout }).on("line", listener);
  }

  /** The end of its output, to append to a message. */
  get lastWords(): string {
    return this.#lines.map((line) => `\n${line}`).join("");
  }

  /** Gives the process a moment to end by itself, or on `signal`, and then kills it. */
  async stop(signal?: NodeJS.Signals): Promise<ReinsError> {
    const isRunning = () => this.#child.exitCode === null && this.#child.signalCode === null;
    if (signal && isRunning()) this.#signal(signal);
    const timer = setInterval(() => isRunning() && this.#signal("SIGKILL"), graceMs);
    const error = await this.ended;
    clearInterval(timer);
    return error;
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, signal);
    } catch {
      // The group is empty, or the platform has none.
      this.#child.kill(signal);
    }
  }
}

/** Where a sidecar runs, as its connection sees it. */
export interface Host extends Pick<PythonProcess, "ended" | "lastWords" | "stop"> {
  readonly token: string;
  readonly address: string;
  /** Never settles if the sidecar dies first. */
  readonly port: Promise<number>;
}

export class SidecarProcess extends PythonProcess implements Host {
  readonly token = newToken();
  readonly address = "127.0.0.1";
  readonly port = new Promise<number>((resolve) => {
    this.onLine((line) => {
      if (/^port \d+$/.test(line)) resolve(Number(line.slice("port ".length)));
    });
  });

  constructor(python: string, report?: Reporter) {
    super(python, "run_sidecar.py", "The simulator", report);
    this.writeLine(`${this.token}\n${Buffer.from(schemaDescriptor()).toString("base64")}`);
  }
}
