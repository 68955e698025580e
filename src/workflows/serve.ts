import type { Readable } from "node:stream";
import type { Environment } from "../core/environment.js";
import { InputError } from "../core/errors.js";
import { newToken } from "../core/token.js";
import { parseAddress } from "../monitor/http/address.js";
import { checkToken } from "../monitor/http/guard.js";
import type { SignalValues } from "../robot/loop/task-signals.js";
import type { Fault } from "../safety/verdict.js";
import type { TaskOptions, Trained } from "./connect-task.js";
import { type LocalCode, isAddress, openEnvironment } from "./environments.js";
import type { ExperimentInput } from "./experiment.js";

/** A Gymnasium id, an experiment or its file, a policy file for its task, or a function that opens any Environment. */
export type Servable = string | ExperimentInput | ((copies: number) => Promise<Environment>);

export interface ServeOptions extends Partial<TaskOptions> {
  /** `PORT`, `HOST` or `HOST:PORT`. By default 127.0.0.1:7790. */
  readonly listen?: string | number | undefined;
  /** By default REINS_TOKEN, or else a new one. */
  readonly token?: string | undefined;
  /** How long a client may leave pings unanswered before its link counts as lost. By default 2, or 60 in simulation. */
  readonly linkTimeoutSeconds?: number | undefined;
  /** For a robot: gives "stop", "arm", or a JSON object of signals on each line. */
  readonly input?: Readable | undefined;
}

export interface ServedOptions {
  /** Of a simulation, 1 by default. A robot is always one. */
  readonly copies?: number | undefined;
  /** By default, REINS_TOKEN. */
  readonly token?: string | undefined;
}

export interface ServeResult {
  /** The stop that was still latched at the end. */
  readonly fault: Fault | null;
}

export interface Serving {
  readonly name: string;
  readonly url: string;
  readonly token: string;
  /** Settles once the robot is at rest, and all is closed. */
  readonly finished: Promise<ServeResult>;
  /** Why the robot is stopped. */
  readonly fault: () => Fault | null;
  /** Latches a stop that no client can clear. */
  readonly stop: (reason?: string) => void;
  /** Clears a stop. The robot then holds until a client commands it. */
  readonly arm: () => Promise<void>;
  /** Gives goals and other outside signals, as they were at `unixSeconds` (by default, now). */
  readonly setSignals: (values: SignalValues, unixSeconds?: number) => void;
  /** Ends serving. A robot brakes, and is left holding. */
  readonly close: () => Promise<ServeResult>;
}

const defaultPort = 7790;

/** Offers an environment to clients of the step/reset protocol. With `robot`, it is that robot, behind the gate. */
export async function serve(what: Servable | undefined, options: ServeOptions = {}): Promise<Serving> {
  const { robot, linkTimeoutSeconds = 1, token = process.env.REINS_TOKEN?.trim() || newToken() } = options;
  const listening = { address: parseAddress(options.listen, defaultPort), token: checkToken(token) };
  if (!(linkTimeoutSeconds >= 0.1 && linkTimeoutSeconds <= 3600)) {
    throw new InputError(`The link timeout must be 0.1 to 3600 seconds, not ${linkTimeoutSeconds}.`);
  }
  if (robot !== undefined) {
    if (typeof what === "function") throw new InputError("A robot's task comes from an experiment or a policy file.");
    const task = what === undefined ? null : await resolve(what, options);
    const { serveRobot } = await import("./serving/serve-robot.js");
    return serveRobot(task, { ...options, robot, taskFile: task?.code.taskFile }, listening);
  }
  if (what === undefined) throw new InputError("Give a Gymnasium id or an experiment, or --robot FILE, or both.");
  if (options.arm || Object.keys(options.signals ?? {}).length > 0) {
    throw new InputError("--arm, --goal and --signal are for a robot. Add --robot FILE.");
  }
  const { serveSimulation } = await import("./serving/serve-simulation.js");
  if (typeof what === "function") return serveSimulation(what, options, listening);
  const { source, code } = await resolve(what, options);
  const { python, report } = options;
  return serveSimulation((copies) => openEnvironment(source, { ...code, python, report, copies }), options, listening);
}

/** Opens what is served at a ws:// address. If that is a robot, no other client commands it until `close`. */
export async function openServed(address: string, options: ServedOptions = {}): Promise<Environment> {
  return (await import("./serving/remote-environment.js")).openServedEnvironment(address, options);
}

async function resolve(
  what: string | ExperimentInput,
  { taskFile, report }: ServeOptions,
): Promise<Trained & { code: LocalCode }> {
  if (typeof what === "string" && /\.onnx$/i.test(what)) {
    const { spec } = await (await import("../policy/load.js")).loadPolicy(what);
    return { ...spec, code: { taskFile } };
  }
  const { resolveExperiment } = await import("./experiment.js");
  const experiment = isAddress(what) ? null : await resolveExperiment(what, [], report);
  if (!experiment || experiment.code.served) throw new InputError("That is served already: connect to it directly.");
  return experiment;
}
