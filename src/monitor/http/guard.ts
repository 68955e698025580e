import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { InputError } from "../../core/errors.js";
import { isLoopback, isOwnHost } from "./address.js";
import { RateLimit } from "./rate-limit.js";

/**
 * "public" never needs the token, and is for what tells nothing of the robot. "read" and "stop" need it unless the
 * listener is on loopback. "command" always needs it. Only "stop" has no limit on its rate.
 */
export type Access = "public" | "read" | "stop" | "command";

/** An answer other than success. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const requestsPerSecond = 200;

/** Returns the token, if it is hard to guess and fits a header and a link as it is. */
export function checkToken(token: string): string {
  if (/^[\w.~+/=-]{16,256}$/.test(token)) return token;
  throw new InputError("A token must be 16 to 256 letters, digits or any of - _ . ~ + / =.");
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

/** Decides which requests are let in. */
export class Guard {
  readonly #host: string;
  readonly #tokenDigest: Buffer;
  // Apart, so that strangers cannot use up the operator's share.
  readonly #operatorRate: RateLimit;
  readonly #strangerRate: RateLimit;

  constructor(host: string, token: string, nowMs?: () => number) {
    this.#host = host;
    this.#tokenDigest = digest(checkToken(token));
    this.#operatorRate = new RateLimit(requestsPerSecond, nowMs);
    this.#strangerRate = new RateLimit(requestsPerSecond, nowMs);
  }

  /** Throws an `HttpError`, or returns whether the request has the token. */
  admit({ headers }: IncomingMessage, query: URLSearchParams, access: Access): boolean {
    const { host, origin, authorization } = headers;
    if (!isOwnHost(host, this.#host)) throw new HttpError(403, "The Host header does not name this machine.");
    if (origin !== undefined && origin.toLowerCase().replace(/^https?:\/\//, "") !== host?.toLowerCase()) {
      throw new HttpError(403, "A page from another origin may not use this server.");
    }
    // A browser cannot set a header on an EventSource or a WebSocket.
    const given = authorization?.replace(/^bearer +/i, "") ?? query.get("token")?.replaceAll(" ", "+") ?? "";
    const hasToken = timingSafeEqual(digest(given), this.#tokenDigest);
    if (access !== "stop" && !(hasToken ? this.#operatorRate : this.#strangerRate).take()) {
      throw new HttpError(429, `Over ${requestsPerSecond} requests a second.`);
    }
    const needsToken = access === "command" || (access !== "public" && !isLoopback(this.#host));
    if (needsToken && !hasToken) {
      throw new HttpError(401, given ? "The token is wrong." : 'This needs the token: "Authorization: Bearer TOKEN".');
    }
    return hasToken;
  }
}
