import { RosDriver } from "../../adapters/ros/driver.js";
import { addressOf } from "../../adapters/ros/link/connection.js";
import { parseSettings } from "../../adapters/ros/settings.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { timingOf } from "../safety/defaults.js";
import type { Diagnosis, Examine } from "./doctor.js";
import { measureTimeouts } from "./ros-timeout.js";

const watchSeconds = 1;

/** Reads as the control loop would, and says how often each joint and signal had something new. */
async function watch({ limits }: RobotFile, driver: RosDriver, diagnosis: Diagnosis): Promise<void> {
  const { facts, problems, details } = diagnosis;
  const { state, clock } = driver;
  const { periodSeconds, staleSeconds } = timingOf(limits, null);
  const ticks = Math.ceil(watchSeconds * limits.rate);
  const joints = limits.joints.map(({ name, unit }) => ({ name, unit, freshTicks: 0, oldestSeconds: 0 }));
  let fault;
  for (let tick = 0; tick < ticks && !fault; tick++) {
    await new Promise<void>((wake) => clock.wakeAt(clock.now() + periodSeconds, wake));
    const now = clock.now();
    driver.read(now);
    fault = state.fault;
    joints.forEach((joint, at) => {
      joint.freshTicks += Number(state.stampSeconds[at] === now);
      joint.oldestSeconds = Math.max(joint.oldestSeconds, now - state.stampSeconds[at]);
    });
  }
  if (fault) return void problems.push(fault.message);

  facts.push(`State arrives, with ${driver.spec.measures.join(", ")}.`);
  joints.forEach(({ name, unit, freshTicks }, at) => {
    facts.push(`  ${name}: ${state.position[at].toFixed(3)} ${unit}, new on ${freshTicks} of ${ticks} ticks`);
  });
  for (const [name, { values, stampSeconds }] of state.signals) {
    const shown = Array.from(values.subarray(0, 8), (value) => value.toFixed(3)).join(", ");
    facts.push(`  signal ${name}: ${Number.isFinite(stampSeconds) ? shown : "nothing yet"}`);
  }
  const slow = joints.find(({ oldestSeconds }) => oldestSeconds > staleSeconds);
  if (slow) {
    problems.push(
      `Joint "${slow.name}" went ${slow.oldestSeconds.toFixed(2)} s without a reading, and the gate stops at ` +
        `${staleSeconds.toFixed(2)} s. Publish its state more often, or raise "staleSeconds".`,
    );
  }
  details.joints = joints.map(({ name, freshTicks }, at) => ({
    name,
    position: state.position[at],
    freshShare: freshTicks / ticks,
  }));
}

export const examineRos: Examine = async (robot, diagnosis, options) => {
  const { facts, problems } = diagnosis;
  const settings = parseSettings(robot);
  const driver = await RosDriver.open(settings, { report: (warning) => facts.push(warning) });
  facts.push(`rosbridge answers at ${addressOf(settings.url)}.`);
  await watch(robot, driver, diagnosis).finally(() => driver.close());

  const unending = settings.commands.filter(({ mode }) => mode !== "position");
  const claim = robot.limits.commandTimeout;
  if (unending.length === 0) return;
  if (!claim) {
    problems.push(
      `${unending[0].topic} would keep its last ${unending[0].mode} if Reins died. ` +
        'Name the timeout that zeroes it, as in "commandTimeout: { seconds: 0.5, by: diff_drive_controller }".',
    );
  } else if (!options.arm) {
    facts.push(
      `The command timeout of ${claim.seconds} s is only claimed. --arm measures it, and moves the robot slowly.`,
    );
  } else if (problems.length === 0) await measureTimeouts(robot, settings, diagnosis, options);
};
