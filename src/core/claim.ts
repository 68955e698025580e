import { hash } from "node:crypto";
import { once } from "node:events";
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { createServer } from "node:net";

export interface Claim {
  close(): Promise<void>;
}

/** The BSD flag that locks a file as it is opened. Node has no name for it. */
const exclusiveLock = 0x20;

async function holdSocketName(name: string): Promise<Claim> {
  const server = createServer((socket) => socket.destroy()).unref();
  // Node's versions pad a shorter abstract name differently.
  await once(server.listen(`\0${name}`.padEnd(108, "-")), "listening");
  return { close: () => new Promise((resolve) => server.close(() => resolve())) };
}

/**
 * Takes a name for this process alone, among all users of the machine. Null if it is taken. The kernel holds it, so a
 * process that is killed leaves nothing stale.
 */
export async function claim(key: string): Promise<Claim | null> {
  const name = `reins-${hash("sha256", key)}`;
  try {
    if (process.platform === "linux") return await holdSocketName(name);
    return await open(`/tmp/${name}`, constants.O_CREAT | constants.O_NONBLOCK | exclusiveLock, 0o444);
  } catch (error) {
    if (["EADDRINUSE", "EAGAIN"].includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
}
