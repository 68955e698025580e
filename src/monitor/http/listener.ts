import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { InputError, messageOf } from "../../core/errors.js";
import { type Address, urlOf } from "./address.js";
import { type Access, Guard, HttpError } from "./guard.js";

export interface Call {
  readonly request: IncomingMessage;
  readonly query: URLSearchParams;
  readonly hasToken: boolean;
}

export interface Route {
  readonly method: "GET" | "POST" | "PUT";
  readonly path: string;
  readonly access: Access;
  /** By default 64 KiB. A stop's body is never read. */
  readonly maxBodyBytes?: number;
  /**
   * What it returns is sent as JSON. It returns nothing if it writes the response itself. An `HttpError` sets the
   * status, and an `InputError` is a 400.
   */
  handle(call: Call & { readonly body: Buffer; readonly response: ServerResponse }): unknown;
}

export interface SocketRoute {
  readonly path: string;
  readonly access: Access;
  /** A larger message closes the socket. By default 64 KiB. */
  readonly maxMessageBytes?: number;
  /** Only the route knows which of its messages is a stop, so it puts the others under a `RateLimit`. */
  connected(socket: WebSocket, call: Call): void;
}

export interface ListenerOptions {
  readonly address: Address;
  readonly token: string;
  readonly routes?: readonly Route[];
  readonly sockets?: readonly SocketRoute[];
  readonly nowMs?: () => number;
}

export interface Listener {
  /** With the port that the system chose, if it was 0. */
  readonly address: Address;
  readonly url: string;
  /** Also ends every connection. */
  close(): Promise<void>;
}

const defaultMaxBytes = 64 * 1024;
const mostConnections = 256;

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(value)}\n`);
}

function statusOf(error: unknown): number {
  return error instanceof HttpError ? error.status : error instanceof InputError ? 400 : 500;
}

async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): HttpError => new HttpError(413, `The body is over ${maxBytes} bytes.`);
  if (Number(request.headers["content-length"]) > maxBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((bytes += (chunk as Buffer).length) > maxBytes) throw tooLarge();
    chunks.push(chunk as Buffer);
  }
  return Buffer.concat(chunks);
}

/** The one way in which Reins listens for HTTP and WebSocket clients. Every request passes the guard. */
export async function startListener(options: ListenerOptions): Promise<Listener> {
  const { address, token, routes = [], sockets = [], nowMs } = options;
  const guard = new Guard(address.host, token, nowMs);
  const ws = sockets.length > 0 ? await import("ws") : undefined;
  const connections = new Set<Duplex>();
  const trusted = new WeakSet<Duplex>();

  function admit<Found extends Route | SocketRoute>(request: IncomingMessage, among: readonly Found[]): [Found, Call] {
    const [path, search] = request.url!.split("?");
    const query = new URLSearchParams(search);
    const atPath = among.filter((route) => route.path === path);
    const route = atPath.find((route) => ("method" in route ? route.method : "GET") === request.method);
    const hasToken = guard.admit(request, query, route?.access ?? "public");
    if (!route) throw new HttpError(atPath.length > 0 ? 405 : 404, `There is no ${request.method} at this path.`);
    if (hasToken) trusted.add(request.socket);
    return [route, { request, query, hasToken }];
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader("cache-control", "no-store").setHeader("referrer-policy", "no-referrer");
    response.setHeader("x-content-type-options", "nosniff").setHeader("x-frame-options", "DENY");
    try {
      const [route, call] = admit(request, routes);
      const body =
        route.access === "stop" ? Buffer.alloc(0) : await readBody(request, route.maxBodyBytes ?? defaultMaxBytes);
      const result = await route.handle({ ...call, body, response });
      if (result !== undefined && result !== response) sendJson(response, 200, result);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else sendJson(response, statusOf(error), { error: messageOf(error) });
    }
  }

  const timeouts = { headersTimeout: 10_000, requestTimeout: 120_000 };
  const server = createServer(timeouts, (request, response) => void answer(request, response));
  server.on("connection", (socket) => {
    // The newcomer may bring a stop, so it is an older connection that makes room.
    if (connections.size >= mostConnections) {
      const oldest = [...connections].find((other) => !trusted.has(other)) ?? [...connections].at(-1)!;
      connections.delete(oldest.destroy());
    }
    connections.add(socket.on("close", () => connections.delete(socket)));
  });
  if (ws) {
    server.on("upgrade", (request, socket, head) => {
      socket.on("error", () => socket.destroy());
      try {
        const [route, call] = admit(request, sockets);
        const maxPayload = route.maxMessageBytes ?? defaultMaxBytes;
        new ws.WebSocketServer({ noServer: true, maxPayload }).handleUpgrade(request, socket, head, (client) =>
          // After an error, ws closes the socket itself.
          route.connected(
            client.on("error", () => {}),
            call,
          ),
        );
      } catch (error) {
        const [status, body] = [statusOf(error), JSON.stringify({ error: messageOf(error) })];
        const headers = `Connection: close\r\nContent-Length: ${Buffer.byteLength(body)}`;
        socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
      }
    });
  }

  await once(server.listen(address.port, address.host), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "another program is using that port" : error.message;
    throw new InputError(`Cannot listen on ${address.host}:${address.port}: ${cause}.`, { cause: error });
  });
  const bound = { host: address.host, port: (server.address() as AddressInfo).port };
  return {
    address: bound,
    url: urlOf(bound),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of connections) socket.destroy();
      }),
  };
}
