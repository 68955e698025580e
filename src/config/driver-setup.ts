import type { Limits } from "../core/limits.js";
import type { Reporter } from "../core/reporter.js";
import type { Config } from "./config.js";

/** What a robot file gives an adapter, which validates its own parts with `parse` and `error`. */
export interface DriverSetup {
  readonly limits: Limits & { readonly name: string };
  /** The `driver:` block, `type` included. */
  readonly driver: Config;
  /** Each joint's block, in the order of the limits. Misspelt keys are already refused, so parse with `z.object`. */
  readonly joints: readonly Config[];
}

export interface DriverOptions {
  readonly report?: Reporter | undefined;
}
