import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import { suggest } from "../config/nearest.js";
import { convert } from "../config/units.js";
import { InputError } from "../core/errors.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { loadRobot, type OpenOptions } from "./drivers.js";

export interface SimulationOptions extends OpenOptions {
  /** The path of a robot file, or its contents. */
  readonly robot: string | object;
  /** The driver to serve. By default the robot file's, if that can be served, or else "feetech" for joints with an `id`, or "ros". */
  readonly as?: string | undefined;
  /** The folder for its files. By default a temporary one, which is removed at the end. */
  readonly out?: string | undefined;
  /** As for `inject`. */
  readonly faults?: readonly string[] | undefined;
  readonly seed?: number | undefined;
  /** For "ros". By default the robot file's if that is on this machine, and else any that is free, as 0 is. */
  readonly port?: number | undefined;
  /** Servos start as just assembled, to rehearse `reins calibrate`. */
  readonly uncalibrated?: boolean | undefined;
}

/** Virtual hardware of one kind, running on the real clock. */
export interface VirtualHardware {
  /** The `driver:` block that connects to it. */
  readonly driver: Readonly<Record<string, unknown>>;
  /** Other top-level keys that its robot file needs. */
  readonly extra?: object;
  /** Settles once it has closed. Rejects if the simulator fails. */
  readonly finished: Promise<void>;
  /** Throws an `InputError` if the line names no fault. Otherwise returns what makes it happen. */
  prepareFault(line: string): () => void;
  close(): Promise<void>;
}

export type Serve = (
  robot: RobotFile,
  options: SimulationOptions & { as: string; out: string },
) => Promise<VirtualHardware>;

export interface Simulation extends Omit<VirtualHardware, "prepareFault"> {
  /** The path of a copy of the robot file that connects to it. */
  readonly robot: string;
  /** Makes a fault happen, such as "garble 1%", or "block elbow after 3 s". */
  inject(line: string): void;
}

const servers: Record<string, () => Promise<Serve>> = {
  feetech: async () => (await import("./servo-simulation.js")).serveServos,
  dynamixel: async () => (await import("./servo-simulation.js")).serveServos,
  ros: async () => (await import("./ros-simulation.js")).serveRos,
};

const longestDelaySeconds = 86_400;

function inject(hardware: VirtualHardware, line: string): void {
  const [fault, delay = "0"] = line.trim().split(/\s+after\s+/);
  const seconds = convert(delay, "s");
  if (!(seconds >= 0 && seconds <= longestDelaySeconds)) {
    throw new InputError(`"${line}": expected a time of up to a day, as in "after 3 s", found "${delay}".`);
  }
  const happen = hardware.prepareFault(fault);
  if (seconds === 0) happen();
  else setTimeout(happen, seconds * 1000).unref();
}

/** Serves a simulated robot as hardware, so that the real driver can be run against it. */
export async function startSimulation(options: SimulationOptions): Promise<Simulation> {
  const robot = loadRobot(options.robot);
  const own = String(robot.driver.at("type").value);
  const hasServos = robot.joints.some((joint) => joint.at("id").value !== undefined);
  const as = options.as ?? (Object.hasOwn(servers, own) ? own : hasServos ? "feetech" : "ros");
  if (!Object.hasOwn(servers, as))
    throw new InputError(`"${as}" cannot be served. ${suggest(as, Object.keys(servers))}`);

  const out = options.out === undefined ? mkdtempSync(join(tmpdir(), "reins-sim-")) : resolve(options.out);
  const tidy = (): void => {
    if (options.out === undefined) rmSync(out, { recursive: true, force: true });
  };
  let hardware: VirtualHardware | undefined;
  try {
    mkdirSync(out, { recursive: true });
    const served = (hardware = await (await servers[as]())(robot, { ...options, as, out }));
    for (const line of options.faults ?? []) inject(served, line);
    const path = join(out, "virtual-robot.yaml");
    writeFileSync(
      path,
      stringify({ ...(robot.config.value as object), ...served.extra, model: robot.modelPath, driver: served.driver }),
    );
    const finished = served.finished.finally(tidy);
    const close = (): Promise<void> =>
      served.close().then(
        () => finished,
        () => finished,
      );
    return { robot: path, driver: served.driver, finished, close, inject: (line) => inject(served, line) };
  } catch (error) {
    await hardware?.close();
    tidy();
    throw error;
  }
}
