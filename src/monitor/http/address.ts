import { isIP } from "node:net";
import { hostname } from "node:os";
import { InputError } from "../../core/errors.js";

export interface Address {
  /** A name, or an IP address with no brackets. */
  readonly host: string;
  /** 0 lets the system choose. */
  readonly port: number;
}

/** Reads `PORT`, `HOST` or `HOST:PORT`. The host is loopback unless one is given. */
export function parseAddress(text: string | number | undefined, defaultPort: number): Address {
  const written = String(text ?? "").trim();
  if (isIP(written)) return { host: written, port: defaultPort };
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]*))(?::(\d+))?$/i.exec(/^\d+$/.test(written) ? `:${written}` : written);
  const port = Number(match?.[3] ?? defaultPort);
  if (!match || port > 65535) {
    throw new InputError(`Expected PORT, HOST or HOST:PORT, such as 0.0.0.0:7780, found ${JSON.stringify(written)}.`);
  }
  return { host: (match[1] ?? match[2]).toLowerCase() || "127.0.0.1", port };
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** Where a program on this machine reaches what listens at `address`. */
export function urlOf({ host, port }: Address): string {
  const reached = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reached.includes(":") ? `[${reached}]` : reached}:${port}`;
}

/**
 * Whether a Host header can mean this machine. Another site's name that resolves here must not, or that site's pages
 * would count as our own. The port is free, for tunnels.
 */
export function isOwnHost(header: string | undefined, boundHost: string): boolean {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(header?.toLowerCase() ?? "");
  if (!match) return false;
  const host = match[1] ?? match[2];
  if (isLoopback(host) || isLoopback(boundHost)) return isLoopback(host);
  const machine = hostname().toLowerCase();
  return isIP(host) !== 0 || [boundHost, machine, `${machine}.local`].includes(host);
}
