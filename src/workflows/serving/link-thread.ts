// A client's socket. On a thread of its own it answers the server's pings however busy the learner is, so that a slow
// client is not taken for a lost one.
import { parentPort, workerData } from "node:worker_threads";
import { WebSocket } from "ws";

export interface LinkSetup {
  readonly address: string;
  readonly subprotocol: string;
  readonly token: string;
}

const silenceSeconds = 10;

const { address, subprotocol, token } = workerData as LinkSetup;
const port = parentPort!;
const socket = new WebSocket(address, subprotocol, {
  headers: { authorization: `Bearer ${token}` },
  perMessageDeflate: false,
});

let cause: string | undefined;
let silentSeconds = 0;

function giveUp(reason: string): void {
  cause ??= reason;
  socket.terminate();
}

setInterval(() => ++silentSeconds > silenceSeconds && giveUp(`it was silent for ${silenceSeconds} s`), 1000);
socket.on("ping", () => (silentSeconds = 0));
socket.on("open", () =>
  port.on("message", (call: Uint8Array | null) => (call ? socket.send(call) : socket.close(1000))),
);
socket.on("message", (answer) => port.postMessage(answer));
socket.on("unexpected-response", (_request, { statusCode }) => {
  giveUp(statusCode === 401 ? "it refused the token. Set REINS_TOKEN to the server's" : `it answered ${statusCode}`);
});
socket.on("error", (error) => (cause ??= error.message || (error as NodeJS.ErrnoException).code));
socket.on("close", (_code, reason) => {
  port.postMessage(cause ?? (reason.toString() || "the connection closed"));
  process.exit();
});
