import { readSync, realpathSync, writeSync } from "node:fs";
import type { SerialPort } from "serialport";
import { messageOf, ReinsError } from "../../src/core/errors.js";
import type { Link } from "./link.js";

type Port = Extract<Awaited<ReturnType<typeof SerialPort.binding.open>>, { poller: unknown }>;

const reopenMilliseconds = 500;
const longestSleepMilliseconds = 3;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));

const remedies: readonly (readonly [RegExp, string])[] = [
  [/No such file/, "there is no such port. Plug the adapter in, and run `reins doctor` to list the ports."],
  [/Permission denied/, "permission denied. Run `sudo usermod -aG dialout $USER`, then log out and in again."],
  [/Cannot lock|busy/, "another program is using it. Close that program: `fuser -v PORT` names it."],
  [/Inappropriate ioctl|Is a directory/, "it is not a serial port. Run `reins doctor` to list the ports."],
];

/** macOS refuses a non-standard rate on a pseudo-terminal, where the rate means nothing anyway. */
function rateToSet(path: string, baud: number): number {
  return process.platform === "darwin" && /^\/dev\/ttys\d/.test(realpathSync(path)) ? 9600 : baud;
}

async function openPort(path: string, baud: number): Promise<Port> {
  // vmin 0 makes an empty read return 0 instead of throwing.
  const options = { path, baudRate: rateToSet(path, baud), vmin: 0 };
  const { binding } = (await import("serialport")).SerialPort;
  const port = (await binding.open(options)) as Port;
  // Many ports refuse this. What it would gain shows in the measured round trip, which is what decides.
  const lines = { lowLatency: true, dtr: true, rts: true };
  await port.set(lines).catch(() => {});
  return port;
}

/**
 * A serial port, read and written synchronously: serialport's own streams queue writes while the port is closed,
 * and share libuv's thread pool with the disk. A lost port is opened again when it comes back.
 */
class PortLink implements Link {
  lost: string | null = null;
  #port: Port | null;
  #closed = false;
  #polling = false;
  #wake: (() => void) | null = null;
  #timer: NodeJS.Timeout | undefined;
  readonly #input = new Uint8Array(4096);

  constructor(
    readonly name: string,
    public baud: number,
    port: Port,
  ) {
    this.#port = port;
  }

  nowSeconds(): number {
    return performance.now() / 1000;
  }

  send(bytes: Uint8Array): void {
    if (!this.#port) return;
    try {
      if (writeSync(this.#port.fd!, bytes) < bytes.length) this.#lose("its output is blocked");
    } catch (error) {
      this.#lose(messageOf(error));
    }
  }

  dropUnsent(): void {
    this.#port?.flush().catch(() => {});
  }

  take(): Uint8Array | null {
    if (!this.#port) return null;
    try {
      const count = readSync(this.#port.fd!, this.#input, 0, this.#input.length, null);
      if (count > 0) return this.#input.subarray(0, count);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") this.#lose(messageOf(error));
    }
    return null;
  }

  wait(deadlineSeconds: number): Promise<void> {
    if (this.#port && !this.#polling) {
      this.#polling = true;
      this.#port.poller.once("readable", this.#onReadable);
    }
    return new Promise((resolve) => {
      this.#wake = resolve;
      this.#timer = setTimeout(resolve, Math.max(1, Math.ceil((deadlineSeconds - this.nowSeconds()) * 1000)));
    });
  }

  sleep(untilSeconds: number): void {
    Atomics.wait(neverNotified, 0, 0, Math.min((untilSeconds - this.nowSeconds()) * 1000, longestSleepMilliseconds));
  }

  async setBaud(baud: number): Promise<void> {
    await this.#port?.update({ baudRate: rateToSet(this.name, baud) });
    this.baud = baud;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#detach("it is closed")?.close();
  }

  readonly #onReadable = (error: Error | null): void => {
    this.#polling = false;
    if (error) this.#lose("it was unplugged");
    clearTimeout(this.#timer);
    this.#wake?.();
  };

  #detach(reason: string): Port | null {
    const port = this.#port;
    this.#port = null;
    this.lost ??= reason;
    return port;
  }

  #lose(reason: string): void {
    const port = this.#detach(reason);
    // Flushing throws away what the kernel still holds, which would otherwise go out when the device wakes.
    void port
      ?.flush()
      .catch(() => {})
      .then(() => port.close())
      .catch(() => {})
      .then(() => this.#reopenLater());
  }

  #reopenLater(): void {
    setTimeout(() => void this.#reopen(), reopenMilliseconds).unref();
  }

  async #reopen(): Promise<void> {
    if (this.#closed) return;
    const port = await openPort(this.name, this.baud).catch(() => null);
    if (!port) return this.#reopenLater();
    this.#port = port;
    this.lost = null;
    if (this.#closed) await this.close();
  }
}

/** Only on the main thread, which is the one that serialport polls from. */
export async function openLink(path: string, baud: number): Promise<Link> {
  if (process.platform === "win32") throw new ReinsError("Serial drivers need Linux or macOS. On Windows, use WSL 2.");
  try {
    return new PortLink(path, baud, await openPort(path, baud));
  } catch (error) {
    const remedy = remedies.find(([symptom]) => symptom.test(messageOf(error)))?.[1];
    throw new ReinsError(`Cannot open ${path}: ${remedy?.replace("PORT", () => path) ?? messageOf(error)}`);
  }
}
