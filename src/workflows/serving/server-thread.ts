// The thread that owns the sockets and the cameras, so that neither can delay a tick. It hands on whole calls.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import type { WebSocket } from "ws";
import { schemaDescriptor } from "../../../adapters/mujoco/protocol.js";
import { InputError, ReinsError } from "../../core/errors.js";
import type { Address } from "../../monitor/http/address.js";
import { type Call, startListener } from "../../monitor/http/listener.js";
import { RateLimit } from "../../monitor/http/rate-limit.js";
import type { CameraPlan } from "../recording/camera-plans.js";
import { answers, calls, type DecodedCall } from "./calls.js";
import { CameraFeeds } from "./camera-feeds.js";

export interface ServerSetup {
  readonly address: Address;
  readonly token: string;
  readonly cameras: readonly CameraPlan[];
  readonly linkTimeoutSeconds: number;
  readonly maxMessageBytes: number;
  readonly callsPerSecond: number;
}

export type FromServerThread =
  | { readonly kind: "ready"; readonly url: string }
  | { readonly kind: "refused"; readonly text: string; readonly isBadInput: boolean }
  | { readonly kind: "came"; readonly client: number; readonly name: string }
  | { readonly kind: "call"; readonly client: number; readonly bytes: Uint8Array }
  | { readonly kind: "left"; readonly client: number; readonly lost: string | null };

/** Null closes the server. */
export type ToServerThread = { readonly client: number; readonly bytes: Uint8Array; readonly observes: boolean } | null;

const pingsPerTimeout = 8;
/** Clients take a longer silence for a lost server. */
const longestPingGapMs = 1000;
const closeCodes = { normal: 1000, goingAway: 1001, noStatus: 1005, violation: 1008 };

const { address, token, cameras, linkTimeoutSeconds, maxMessageBytes, callsPerSecond } = workerData as ServerSetup;
const port = parentPort!;
const tell = (message: FromServerThread): void => port.postMessage(message);
const feeds = new CameraFeeds();
const connections = new Map<number, Connection>();
let clientsSoFar = 0;

class Connection {
  readonly #client = clientsSoFar++;
  readonly #rate = new RateLimit(callsPerSecond);
  readonly #pings: NodeJS.Timeout;
  /** Counted in pings, so that time in which this thread was itself held up does not count. */
  #silentMs = 0;
  #isBusy = false;
  #wantsPictures = false;

  constructor(
    readonly socket: WebSocket,
    { request }: Call,
  ) {
    connections.set(this.#client, this);
    tell({ kind: "came", client: this.#client, name: `${request.socket.remoteAddress}:${request.socket.remotePort}` });
    const gapMs = Math.min(longestPingGapMs, (1000 * linkTimeoutSeconds) / pingsPerTimeout);
    this.#pings = setInterval(() => {
      if ((this.#silentMs += gapMs) <= 1000 * linkTimeoutSeconds) return socket.ping();
      this.#leave(`it was silent for ${linkTimeoutSeconds} s`);
      socket.terminate();
    }, gapMs);
    request.socket.on("data", () => (this.#silentMs = 0));
    socket.on("message", (bytes: Buffer) => void this.#take(bytes));
    socket.on("error", (error) => this.#leave(error.message));
    socket.on("close", (code) => {
      const saidGoodbye = code === closeCodes.normal || code === closeCodes.noStatus;
      this.#leave(saidGoodbye ? null : "its connection broke");
    });
  }

  /** Messages that are joined end to end merge, so the pictures are added with no decoding. */
  answer(bytes: Uint8Array, observes: boolean): void {
    const whole = observes && this.#wantsPictures ? Buffer.concat([bytes, answers.encode(feeds.newest())]) : bytes;
    // It stays busy until the answer has left, so a client that does not read cannot make answers pile up.
    const isBacklogged = this.socket.bufferedAmount > 0;
    this.#isBusy = isBacklogged;
    this.socket.send(whole, () => isBacklogged && (this.#isBusy = false));
  }

  async #take(bytes: Buffer): Promise<void> {
    if (this.#isBusy) return this.#expel("a call came before the last was answered");
    let request: DecodedCall;
    try {
      request = calls.decode(bytes) as DecodedCall;
    } catch {
      return this.#expel("a message was not a Request");
    }
    this.#isBusy = true;
    while (request.call !== "stop" && !this.#rate.take()) await setTimeout(1);
    if (bytes.length === 0) return this.answer(schemaDescriptor(), false);
    if (request.call === "open") this.#wantsPictures = request.open.pictures;
    if (connections.has(this.#client)) tell({ kind: "call", client: this.#client, bytes });
  }

  #expel(reason: string): void {
    this.#leave(reason);
    this.socket.close(closeCodes.violation, reason);
  }

  #leave(lost: string | null): void {
    clearInterval(this.#pings);
    if (connections.delete(this.#client)) tell({ kind: "left", client: this.#client, lost });
  }
}

try {
  await Promise.all(cameras.map((plan) => feeds.add(plan)));
  const connected = (socket: WebSocket, call: Call): Connection => new Connection(socket, call);
  const sockets = [{ path: "/", access: "command", maxMessageBytes, connected }] as const;
  const listener = await startListener({ address, token, sockets });
  tell({ kind: "ready", url: listener.url });
  await new Promise<void>((resolve) =>
    port.on("message", (message: ToServerThread) =>
      message ? connections.get(message.client)?.answer(message.bytes, message.observes) : resolve(),
    ),
  );
  const goodbyes = [...connections.values()].map(({ socket }) => {
    socket.close(closeCodes.goingAway, "the server has ended");
    return once(socket, "close");
  });
  await Promise.race([Promise.allSettled(goodbyes), setTimeout(longestPingGapMs)]);
  await listener.close();
} catch (error) {
  if (!(error instanceof ReinsError)) throw error;
  tell({ kind: "refused", text: error.message, isBadInput: error instanceof InputError });
} finally {
  await feeds.close();
}
process.exit();
