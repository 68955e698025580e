import { randomBytes } from "node:crypto";

/** A secret that fits a header and a link as it is. */
export function newToken(): string {
  return randomBytes(24).toString("base64url");
}
