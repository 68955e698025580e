import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import type { Reporter } from "../../core/reporter.js";

/** Node has no datagram sockets in the file system. One shell, started early, spares the loop a fork for each notice. */
const relayScript = 'while IFS= read -r notice; do systemd-notify "$notice"; done';
const noticesPerTimeout = 5;

/** Tells systemd, if it started this process, that the service is ready and still alive. */
export class SystemdNotices {
  readonly #relay: Writable | undefined;
  readonly #intervalMs = Number(process.env.WATCHDOG_USEC) / 1000 / noticesPerTimeout;
  #aliveMs: number | undefined;

  constructor(report: Reporter) {
    if (!process.env.NOTIFY_SOCKET) return;
    const shell = spawn("/bin/sh", ["-c", relayScript], { stdio: ["pipe", "ignore", "pipe"] });
    const fail = (error: Error): void => report(`Cannot notify systemd: ${error.message}`);
    createInterface(shell.on("error", fail).stderr).on("line", (line) => report(`Cannot notify systemd: ${line}`));
    this.#relay = shell.stdin.on("error", fail);
  }

  /** Call it whenever the service has shown that it works. */
  alive(): void {
    const nowMs = performance.now();
    if (this.#aliveMs !== undefined && !(nowMs - this.#aliveMs >= this.#intervalMs)) return;
    this.#send(this.#aliveMs === undefined ? "READY=1" : "WATCHDOG=1");
    this.#aliveMs = nowMs;
  }

  /** The line that `systemctl status` shows. */
  show(text: string): void {
    this.#send(`STATUS=${text.replace(/\p{Cc}/gu, " ").slice(0, 500)}`);
  }

  close(): void {
    this.#relay?.end("STOPPING=1\n");
  }

  #send(notice: string): void {
    if (this.#relay?.writable && !this.#relay.writableNeedDrain) this.#relay.write(`${notice}\n`);
  }
}
