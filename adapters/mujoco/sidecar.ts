import { WebSocket } from "ws";
import { InputError, ReinsError } from "../../src/core/errors.js";
import type { Host } from "./process.js";
import { replies, requests, subprotocol, type Reply, type Request } from "./protocol.js";

const tickSeconds = 0.5;
/** Opening imports packages, perhaps from a cold disk, and drawing compiles shaders. */
export const slowCallSeconds = 120;

/** A connection to a sidecar process, with one call in flight at a time and a deadline on each. */
export class Sidecar {
  readonly #process: Host;
  readonly #timeoutSeconds: number;
  readonly #watchdog = setInterval(() => this.#tick(), tickSeconds * 1000).unref();
  #socket: WebSocket | undefined;
  #pending: PromiseWithResolvers<Reply> | undefined;
  /** Counted down in ticks, so time in which Node itself was suspended or busy does not count. */
  #secondsLeft = 0;
  #allowedSeconds = 0;
  #failure: Promise<Error> | undefined;

  /** Connects to a sidecar that is starting, and makes its first call. */
  static async open(host: Host, request: Request, timeoutSeconds: number): Promise<{ sidecar: Sidecar; reply: Reply }> {
    const sidecar = new Sidecar(host, timeoutSeconds);
    try {
      void sidecar.#connect(request);
      return { sidecar, reply: await sidecar.#expectReply(slowCallSeconds) };
    } catch (error) {
      await sidecar.close();
      throw error;
    }
  }

  private constructor(child: Host, timeoutSeconds: number) {
    this.#process = child;
    this.#timeoutSeconds = timeoutSeconds;
    void child.ended.then(() => this.#fail(() => child.ended));
  }

  /** The request is on the socket when this returns. */
  call(request: Request, leastSeconds = 0): Promise<Reply> {
    if (this.#failure) return this.#failure.then((error) => Promise.reject(error));
    if (this.#pending) return Promise.reject(new Error("A call to the simulator began before the last had finished."));
    this.#socket?.send(requests.encode(request));
    return this.#expectReply(leastSeconds);
  }

  /** Whether it has died, hung or been closed, as against having refused a call. */
  get isGone(): boolean {
    return this.#failure !== undefined;
  }

  async close(): Promise<void> {
    await this.#fail(async () => {
      await this.#process.stop();
      return new ReinsError("The simulator has been closed.");
    });
  }

  async #connect(firstRequest: Request): Promise<void> {
    const socket = new WebSocket(`ws://${this.#process.address}:${await this.#process.port}`, subprotocol, {
      headers: { authorization: `Bearer ${this.#process.token}` },
      perMessageDeflate: false,
      // Masks protect proxies from browsers. There are neither here, and Python is slow to remove one.
      generateMask: (mask) => mask.fill(0),
    });
    this.#socket = socket;
    socket.on("upgrade", (response) => response.socket.unref());
    socket.on("open", () => socket.send(requests.encode(firstRequest)));
    socket.on("message", (message: Buffer) => this.#answer(replies.decode(message)));
    // "close" follows, and the way the process ends says more.
    socket.on("error", () => {});
    socket.on("close", () => void this.#fail(() => this.#process.stop()));
  }

  #expectReply(leastSeconds: number): Promise<Reply> {
    this.#secondsLeft = this.#allowedSeconds = Math.max(leastSeconds, this.#timeoutSeconds);
    this.#watchdog.ref();
    this.#pending = Promise.withResolvers();
    return this.#pending.promise;
  }

  #answer(reply: Reply): void {
    const pending = this.#pending;
    this.#pending = undefined;
    this.#watchdog.unref();
    if (reply.failure) pending?.reject(new (reply.failure.badInput ? InputError : ReinsError)(reply.failure.message));
    else pending?.resolve(reply);
  }

  #tick(): void {
    if (!this.#pending || (this.#secondsLeft -= tickSeconds) >= 0) return;
    void this.#fail(async () => {
      await this.#process.stop("SIGTERM");
      return new ReinsError(
        `The simulator gave no answer for ${this.#allowedSeconds} s and was stopped. ` +
          `If it is only slow, set REINS_SIDECAR_TIMEOUT to more seconds.${this.#process.lastWords}`,
      );
    });
  }

  /** Only the first cause counts. The call in flight and every later one reject with its error. */
  #fail(explain: () => Promise<Error>): Promise<Error> {
    if (this.#failure) return this.#failure;
    const pending = this.#pending;
    this.#pending = undefined;
    clearInterval(this.#watchdog);
    this.#failure = explain();
    this.#socket?.terminate();
    void this.#failure.then((error) => pending?.reject(error));
    return this.#failure;
  }
}
