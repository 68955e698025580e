import { InputError, ReinsError } from "../core/errors.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import type { Ask } from "./by-hand.js";
import { loadRobot, openDriver, type OpenOptions } from "./drivers.js";

export interface DoctorOptions extends OpenOptions {
  /** The path of a robot file, or its contents. */
  readonly robot?: string | object | undefined;
  /** A serial port to scan, for when there is no robot file yet. */
  readonly port?: string | undefined;
  /** Scan at this rate only. */
  readonly baud?: number | undefined;
  /** If given, the person is asked to move each joint, to check its order and sign. */
  readonly ask?: Ask | undefined;
  /** Lets a ROS robot move slowly, to measure its command timeout. */
  readonly arm?: boolean | undefined;
}

export interface Diagnosis {
  /** What was found, a line each. */
  readonly facts: string[];
  /** Each with its remedy. */
  readonly problems: string[];
  /** The same facts, for programs. */
  readonly details: Record<string, unknown>;
}

/** Fills in the diagnosis, and moves nothing without `arm`. A `ReinsError` that it throws becomes the last problem. */
export type Examine = (robot: RobotFile, diagnosis: Diagnosis, options: DoctorOptions) => Promise<void>;

const examiners: Record<string, () => Promise<Examine>> = {
  feetech: async () => (await import("./servo-doctor.js")).examineServos,
  dynamixel: async () => (await import("./servo-doctor.js")).examineServos,
  ros: async () => (await import("./ros-doctor.js")).examineRos,
};

/** For a driver with no examiner of its own. */
const examineDriver: Examine = async (robot, { facts, problems }, options) => {
  if (options.ask) throw new InputError("Only Feetech and Dynamixel joints can be checked by hand.");
  const driver = await openDriver(robot, options);
  try {
    await driver.read(performance.now() / 1000);
    const { position, stampSeconds, fault } = driver.state;
    facts.push(`The ${driver.spec.type} driver connects, and measures ${driver.spec.measures.join(", ")}.`);
    robot.limits.joints.forEach(({ name, unit }, at) => {
      if (Number.isFinite(stampSeconds[at])) facts.push(`  ${name}: ${position[at].toFixed(3)} ${unit}`);
      else problems.push(`Joint "${name}" gives no reading. Check its cable and its power.`);
    });
    if (fault) problems.push(fault.message);
  } finally {
    await driver.close();
  }
};

/** Checks a robot's connection and health. With no robot, it scans `port`, or else lists the serial ports. */
export async function diagnose(options: DoctorOptions = {}): Promise<Diagnosis> {
  const diagnosis: Diagnosis = { facts: [], problems: [], details: {} };
  const robot = options.robot === undefined ? undefined : loadRobot(options.robot);
  try {
    if (robot) {
      const type = String(robot.driver.at("type").value);
      const examine = Object.hasOwn(examiners, type) ? await examiners[type]() : examineDriver;
      await examine(robot, diagnosis, options);
    } else {
      await (await import("./servo-doctor.js")).examinePorts(diagnosis, options);
    }
  } catch (error) {
    if (!(error instanceof ReinsError) || error instanceof InputError) throw error;
    diagnosis.problems.push(error.message);
  }
  return diagnosis;
}
