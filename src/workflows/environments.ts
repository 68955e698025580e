import type { GymnasiumSource } from "../../adapters/mujoco/index.js";
import type { Environment, EnvironmentSource } from "../core/environment.js";
import { InputError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import type { RobotSource } from "./robot-environment.js";

/** Where the user's own code is on this machine. A policy file never holds these, so it cannot make Reins run any. */
export interface LocalCode {
  /** An interpreter to use in place of the environment that Reins builds. */
  readonly python?: string;
  readonly moduleFolder?: string;
  readonly taskFile?: string;
  /** The address of a `reins serve` to use, in place of a simulator on this machine. */
  readonly served?: string;
}

/** Where the copies are simulated. It changes no result. */
export interface Spread {
  /** How many processes share the copies. By default, chosen from the cores and the copies. */
  readonly processes?: number | undefined;
  /** A Ray cluster's `HOST:PORT`, to simulate there. */
  readonly ray?: string | undefined;
}

export interface OpenEnvironmentOptions extends LocalCode, Spread {
  readonly copies: number;
  readonly report?: Reporter;
}

export function isAddress(text: unknown): text is string {
  return typeof text === "string" && /^(ws|http)s?:\/\//i.test(text);
}

/** Opens a Gymnasium id, or the source that a policy or checkpoint was made in. */
export async function openEnvironment(
  source: string | EnvironmentSource,
  options: OpenEnvironmentOptions = { copies: 1 },
): Promise<Environment> {
  if (options.served !== undefined) {
    if (options.ray !== undefined) throw new InputError("A served environment runs on its server. Leave out --ray.");
    const { openServedEnvironment } = await import("./serving/remote-environment.js");
    return openServedEnvironment(options.served, { copies: options.copies, source });
  }
  if (typeof source === "string" || source.kind === "gymnasium") {
    const { openGymnasium } = await import("../../adapters/mujoco/index.js");
    const named = typeof source === "string" ? { kind: "gymnasium", id: source, options: {} } : source;
    return openGymnasium(named as GymnasiumSource, options);
  }
  if (source.kind !== "robot") throw new InputError(`This Reins has no environment of the kind "${source.kind}".`);
  const { openRobotEnvironment } = await import("./robot-environment.js");
  return openRobotEnvironment(source as RobotSource, options);
}
