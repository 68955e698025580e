import { networkInterfaces } from "node:os";
import { renderUnicodeCompact } from "uqr";
import type { Reporter } from "../../core/reporter.js";
import { type Address, isLoopback, urlOf } from "../http/address.js";

export interface PageOptions {
  /** `PORT`, `HOST` or `HOST:PORT`. The host is loopback unless one is given. */
  readonly listen?: string | number | undefined;
  /** Away from loopback, the page needs this. By default, a new one. */
  readonly token?: string | undefined;
}

function linksTo(address: Address, token: string): string[] {
  if (isLoopback(address.host)) return [`${urlOf(address)}/`];
  const own = Object.values(networkInterfaces()).flatMap((each = []) => each);
  const outward = own.filter(({ internal, family }) => !internal && family === "IPv4").map((each) => each.address);
  const hosts = ["0.0.0.0", "::"].includes(address.host) && outward.length > 0 ? outward : [address.host];
  // A browser keeps what follows # out of its requests.
  return hosts.map((host) => `${urlOf({ ...address, host })}/#token=${encodeURIComponent(token)}`);
}

/** Reports the links that open the page, on a terminal also as a code for a phone's camera. Returns the first. */
export function announcePage(address: Address, token: string, report?: Reporter): string {
  const links = linksTo(address, token);
  const pairs = !isLoopback(address.host);
  if (pairs && process.stderr.isTTY) report?.(renderUnicodeCompact(links[0], { border: 2 }));
  for (const link of links) report?.(`${pairs ? "Pairing link" : "Page"}: ${link}`);
  return links[0];
}
