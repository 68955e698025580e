import { Session, type SessionResult } from "../robot/loop/session.js";
import { closingOnError, connect, type DriveOptions, type Driving, drivingOf } from "./connect.js";
import { loadRobot } from "./drivers.js";
import { Operator, type OperatorOptions } from "./operator.js";
import { withRobotPage } from "./page/robot-page.js";

export interface TeleoperationOptions extends DriveOptions, OperatorOptions {}

export interface Teleoperation<Result = SessionResult> extends Driving<Result> {
  /** Sets targets by joint name, in SI units. A joint left out keeps its target. Only for the source "stdin". */
  readonly setTargets: (targets: Readonly<Record<string, number>>) => void;
}

/** Starts following a person or a program through the gate. With "stdin" or "keyboard", the end of `input` ends it. */
export function startTeleoperation(options: TeleoperationOptions): Promise<Teleoperation> {
  return withRobotPage(options, () => teleoperate(options));
}

async function teleoperate(options: TeleoperationOptions): Promise<Teleoperation> {
  const robot = loadRobot(options.robot);
  const parts = await connect(robot, options);
  const operator = await closingOnError(parts.driver, () => Operator.open(robot, parts, options));
  const session = new Session({ ...options, ...parts, robot: robot.limits, controller: operator.steering });
  operator.attach(session);
  const finished = session.finished.finally(() => operator.close());
  return { ...drivingOf(session), finished, setTargets: (targets) => operator.setTargets(targets) };
}
