import type { ServerResponse } from "node:http";

/** Server-sent events to any number of clients. One that has fallen behind misses events, and nothing queues for it. */
export class EventStream {
  readonly #clients = new Set<ServerResponse>();

  /** Takes over `response`, and begins with the `first` events, by name. */
  add(response: ServerResponse, first: Readonly<Record<string, unknown>> = {}): void {
    response.writeHead(200, { "content-type": "text/event-stream" }).write("retry: 500\n\n");
    for (const [name, value] of Object.entries(first)) response.write(eventText(name, value));
    this.#clients.add(response.on("close", () => this.#clients.delete(response)));
  }

  send(name: string, value: unknown): void {
    let text;
    for (const client of this.#clients) if (!client.writableNeedDrain) client.write((text ??= eventText(name, value)));
  }

  /** Sends a last event, and ends each response properly: a busy browser drops what it has not read of a cut one. */
  end(name: string, value: unknown): void {
    for (const client of this.#clients) client.end(eventText(name, value));
    this.#clients.clear();
  }
}

function eventText(name: string, value: unknown): string {
  return `event: ${name}\ndata: ${JSON.stringify(value)}\n\n`;
}
