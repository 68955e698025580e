import { Session } from "../robot/loop/session.js";
import { TargetController } from "../robot/loop/target-controller.js";
import { connect, type DriveOptions, type Driving, drivingOf, listen } from "./connect.js";
import { loadRobot } from "./drivers.js";

export interface Teleoperation extends Driving {
  /** Sets targets by joint name, in SI units. A joint left out keeps its target. */
  setTargets(targets: Readonly<Record<string, number>>): void;
}

/** Starts following targets, from `input` or from `setTargets`, through the gate. The end of `input` ends it. */
export async function startTeleoperation(options: DriveOptions): Promise<Teleoperation> {
  const robot = loadRobot(options.robot);
  const controller = new TargetController(robot.limits);
  const session = new Session({ ...options, ...(await connect(robot, options)), robot: robot.limits, controller });
  if (options.input) {
    void listen(options.input, session, (targets) => controller.set(targets)).then(() => {
      controller.finish();
      session.noMoreOrders();
    });
  }
  return { ...drivingOf(session), setTargets: (targets) => controller.set(targets) };
}
