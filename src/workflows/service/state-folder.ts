import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Claim, claim } from "../../core/claim.js";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import { newToken } from "../../core/token.js";
import type { Address } from "../../monitor/http/address.js";

/** What a service keeps between starts, and where its clients find it. Whether it was armed is never kept. */
export class StateFolder {
  readonly path: string;

  constructor(path = join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "reins")) {
    this.path = resolve(path);
  }

  file(name: string): string {
    return join(this.path, name);
  }

  read(name: "token" | "address"): string | undefined {
    try {
      return existsSync(this.file(name)) ? readFileSync(this.file(name), "utf8").trim() || undefined : undefined;
    } catch (error) {
      throw new InputError(`Cannot read the service's ${name}: ${messageOf(error)}.`);
    }
  }

  /** Where the running service listens. */
  address(): Address {
    const written = this.read("address");
    if (written) return JSON.parse(written) as Address;
    throw new ReinsError(`No service is running with ${this.path}. Start it, or give --state or --url.`);
  }

  write(name: "token" | "address", text: string): void {
    writeFileSync(this.file(name), `${text}\n`, { mode: 0o600, flush: true });
  }

  /** Makes the folder and its token if need be, and takes it for this service alone. */
  async open(): Promise<Claim> {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      if (!this.read("token")) this.write("token", newToken());
    } catch (error) {
      throw new InputError(`Cannot use ${this.path} for the service's state: ${messageOf(error)}.`);
    }
    const held = await claim(`service ${realpathSync(this.path)}`);
    if (!held) throw new ReinsError(`A service is already running with ${this.path}. Give each its own --state.`);
    return {
      close: () => {
        rmSync(this.file("address"), { force: true });
        return held.close();
      },
    };
  }
}
