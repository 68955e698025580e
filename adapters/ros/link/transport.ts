import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { WebSocket } from "ws";
import { AbstractTransport, type RosbridgeMessage } from "./roslib.js";

/** Room for a camera image or a robot description. */
const maxMessageBytes = 16 * 2 ** 20;
const asText = { binary: false };
const pingSeconds = 0.1;
export const idlePatienceSeconds = 5;

const inJson: Partial<Record<string, string>> = { NaN: "null", Infinity: "1e999" };

/** Some bridges write NaN and Infinity bare, as Python does, though JSON has no such words. */
function parseFrame(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g, (word) => inJson[word] ?? word));
  }
}

/** roslib's way to the network: a socket that, unlike Node's own, notices a link that has gone silent. */
export class Transport extends AbstractTransport {
  /** How far behind the bridge may fall before the link is cut. */
  patienceSeconds = idlePatienceSeconds;
  /** Why the link ended. */
  reason = "the bridge closed it";

  readonly #webSocket: WebSocket;
  readonly #timer = setInterval(() => this.#checkPulse(), pingSeconds * 1000);
  #socket: Socket | undefined;
  #answersPings = false;
  /** Counted rather than timed, so that a stall of this process is not held against the bridge. */
  #silentChecks = 0;

  constructor(url: string) {
    super();
    this.#webSocket = new WebSocket(url, { perMessageDeflate: false, maxPayload: maxMessageBytes })
      .on("upgrade", (response) => (this.#socket = response.socket))
      .on("open", () => this.emit("open", undefined))
      .on("message", (data: Buffer, isBinary) => this.#receive(data, isBinary))
      .on("error", (error: NodeJS.ErrnoException) => (this.reason = error.message || String(error.code)))
      .on("pong", () => {
        this.#answersPings = true;
        this.#silentChecks = 0;
      })
      .on("close", () => {
        clearInterval(this.#timer);
        this.emit("close", undefined);
      });
  }

  send(message: RosbridgeMessage): void {
    // Given bytes, ws makes one write of the frame, and given a string, two.
    if (this.isOpen()) this.#webSocket.send(Buffer.from(JSON.stringify(message)), asText);
  }

  /** What has been sent is delivered first. */
  close(): void {
    this.patienceSeconds = Math.min(this.patienceSeconds, 1);
    this.#webSocket.close();
  }

  isConnecting(): boolean {
    return this.#webSocket.readyState === WebSocket.CONNECTING;
  }

  isOpen(): boolean {
    return this.#webSocket.readyState === WebSocket.OPEN;
  }

  isClosing(): boolean {
    return this.#webSocket.readyState === WebSocket.CLOSING;
  }

  isClosed(): boolean {
    return this.#webSocket.readyState === WebSocket.CLOSED;
  }

  #receive(data: Buffer, isBinary: boolean): void {
    if (!this.#answersPings) this.#silentChecks = 0;
    try {
      // roslib takes an ArrayBuffer for CBOR.
      this.handleRawMessage(isBinary ? new Uint8Array(data).buffer : parseFrame(data.toString()));
    } catch {
      // An unreadable message is a lost one, and shows as old state.
    }
  }

  /** A ping waits behind our commands and its pong behind their state, so one answer clears both ways of a backlog. */
  #checkPulse(): void {
    if (this.#silentChecks === 0 && this.isOpen()) this.#webSocket.ping();
    if (this.#silentChecks++ * pingSeconds < this.patienceSeconds) return;
    // After a plain close the kernel would still deliver old commands, should the network come back.
    if (this.#socket && !(this.#socket instanceof TLSSocket)) this.#socket.resetAndDestroy();
    this.#webSocket.once("error", () => (this.reason = "there was no answer")).terminate();
    this.reason = `there was no answer for ${Number(this.patienceSeconds.toFixed(2))} s`;
  }
}
