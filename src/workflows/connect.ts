import type { Readable } from "node:stream";
import { z } from "zod";
import { Config } from "../config/config.js";
import type { Clock } from "../core/clock.js";
import type { Driver } from "../core/driver.js";
import type { CollisionModel } from "../core/limits.js";
import type { PageOptions } from "../monitor/page/pairing.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { SystemClock } from "../robot/loop/clock.js";
import { type LineHandlers, readInputLines } from "../robot/loop/input-lines.js";
import type { LoopParts } from "../robot/loop/loop.js";
import { orders, type Session, type SessionOptions, type SessionResult } from "../robot/loop/session.js";
import { createCollisionModel } from "../robot/model/collision.js";
import { checkJoints } from "../robot/model/fit.js";
import { readModel } from "../robot/model/read.js";
import { Gate } from "../safety/gate.js";
import { openDriver, type OpenOptions } from "./drivers.js";

export interface RobotOptions extends OpenOptions {
  /** The path of a robot file, or its contents. */
  readonly robot: string | object;
  /** A physical robot moves only with this. Without it, the loop reads and computes, and sends nothing. */
  readonly arm?: boolean | undefined;
  /** A driver of the caller's own, in place of the one that the file names. It is closed at the end. */
  readonly driver?: Driver | undefined;
  readonly clock?: Clock | undefined;
}

export interface DriveOptions extends RobotOptions, SessionOptions {
  /** Gives one JSON object, or one of the operator's orders, on each line. */
  readonly input?: Readable | undefined;
  /** Serves the web page. `{}` is port 7780 on loopback. */
  readonly page?: PageOptions | undefined;
}

/** A robot that is being driven. Its methods may be called at any time. */
export interface Driving<Result = SessionResult> extends Pick<
  Session,
  "stop" | "order" | "end" | "status" | "observe"
> {
  /** Settles once the robot is at rest and its driver is closed. */
  readonly finished: Promise<Result>;
  /** The link that opens the web page, if there is one. */
  readonly pageUrl?: string;
}

/** From plain JavaScript, `arm: "false"` would move a robot and a timeout of NaN would never fire. */
const optionsSchema = z.object({
  arm: z.boolean().optional(),
  durationSeconds: z.number().positive().optional(),
  signalTimeoutSeconds: z.number().positive().optional(),
});

export function collisionModelOf(robot: RobotFile, { report }: OpenOptions): CollisionModel | undefined {
  if (!robot.modelPath) return undefined;
  const model = readModel(robot.modelPath, report);
  checkJoints(robot.limits, model, robot.joints);
  return createCollisionModel(model, robot.limits);
}

/** Opens the driver, with output off, and its gate. `check` may refuse the driver by throwing. */
export async function connect(
  robot: RobotFile,
  options: RobotOptions,
  collisionModel = collisionModelOf(robot, options),
  check?: (driver: Driver) => void,
): Promise<LoopParts> {
  const driver = options.driver ?? (await openDriver(robot, options));
  return closingOnError(driver, () => {
    Config.fromObject(options, "options").parse(optionsSchema);
    check?.(driver);
    const commandTimeoutSeconds = driver.spec.commandTimeoutSeconds ?? robot.limits.commandTimeout?.seconds ?? null;
    const gate = new Gate(robot.limits, { commandTimeoutSeconds, collisionModel });
    const { clock = driver.clock ?? new SystemClock(), arm = false, report } = options;
    return { driver, gate, clock, mayMove: arm, report };
  });
}

/** For what has been opened on the way to a run that may yet be refused. */
export async function closingOnError<Result>(
  opened: { close(): Promise<unknown> },
  work: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await opened.close();
    throw error;
  }
}

export function drivingOf(session: Session): Driving {
  return {
    finished: session.finished,
    stop: session.stop.bind(session),
    order: session.order.bind(session),
    end: session.end.bind(session),
    status: session.status.bind(session),
    observe: session.observe.bind(session),
  };
}

/** Passes the input's orders to the session and its objects to `message`. A bad line stops the robot. */
export function listen(
  input: Readable,
  session: Session,
  message: LineHandlers["message"],
  moreWords: LineHandlers["words"] = {},
): Promise<void> {
  const stopListening = (): void => void input.destroy();
  session.finished.then(stopListening, stopListening);
  return readInputLines(input, {
    message,
    words: { ...Object.fromEntries(orders.map((order) => [order, () => session.order(order)])), ...moreWords },
    invalid: (reason) => session.stop(reason, "invalid command"),
  });
}
