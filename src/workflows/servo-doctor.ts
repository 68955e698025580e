import type { Connect, Link } from "../../adapters/serial/link.js";
import { openLink } from "../../adapters/serial/port.js";
import { latencyTimerOf, listPorts } from "../../adapters/serial/ports.js";
import { idsOf, listIds, ServoBus } from "../../adapters/serial/servos/bus.js";
import { findCalibration } from "../../adapters/serial/servos/calibration-file.js";
import { describeDiscovery, discoverServos } from "../../adapters/serial/servos/discover.js";
import { withinTurn } from "../../adapters/serial/servos/family.js";
import { describeAbsence, findServos, type ServoInfo, takeInventory } from "../../adapters/serial/servos/inventory.js";
import { Readings } from "../../adapters/serial/servos/readings.js";
import { joinServos, type ServoJoint } from "../../adapters/serial/servos/servo-joint.js";
import { type BusSettings, families } from "../../adapters/serial/servos/settings.js";
import { type CycleTiming, describeSlowness, timeCycle } from "../../adapters/serial/timing.js";
import { InputError } from "../core/errors.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { HEAT_WARNING_DEGREES, thresholdsOf } from "../safety/defaults.js";
import type { Diagnosis, DoctorOptions } from "./doctor.js";
import { checkJointsByHand } from "./joint-check.js";
import { servoSettingsOf } from "./servo-settings.js";

interface ServoDoctorOptions extends DoctorOptions {
  /** In place of opening the serial port. */
  readonly connect?: Connect | undefined;
  /** Where /dev and /sys are found. */
  readonly root?: string | undefined;
}

interface BusHealth {
  readonly servos: readonly ServoInfo[];
  readonly readings: Readings;
  readonly timing: CycleTiming;
}

async function withPort(
  port: string,
  baud: number,
  { problems }: Diagnosis,
  { connect = openLink, root }: ServoDoctorOptions,
  examine: (link: Link) => Promise<void>,
): Promise<void> {
  const link = await connect(port, baud);
  try {
    const timer = latencyTimerOf(port, root);
    if (timer && timer.milliseconds > 2) {
      const rule = 'ACTION=="add", SUBSYSTEM=="usb-serial", DRIVER=="ftdi_sio", ATTR{latency_timer}="1"';
      problems.push(
        `The adapter holds replies back for ${timer.milliseconds} ms. Run \`echo 1 | sudo tee ${timer.file}\`. ` +
          `To keep that after a replug, put this in /etc/udev/rules.d/99-reins.rules: ${rule}`,
      );
    }
    await examine(link);
  } finally {
    await link.close();
  }
}

async function examineBus(
  bus: ServoBus,
  ids: readonly number[],
  { facts, problems, details }: Diagnosis,
): Promise<BusHealth> {
  const { family, link, errorCounts } = bus;
  const servos = await takeInventory(bus, ids);
  const torques = await bus.read(family.registers.torque, ids);
  const readings = new Readings(bus, servos);
  const timing = await timeCycle(readings.cycle);
  const { roundTripSeconds, highestRate } = timing;

  facts.push(`${family.name} servos on ${link.name} at ${link.baud} baud:`);
  const rows = servos.map(({ id, model, homingOffset, minPosition, maxPosition }, at) => {
    const { volts, temperature, position } = readings.all[at];
    const row = { id, model: model.name, volts: +volts.toFixed(1), temperature, tick: withinTurn(position) };
    const trouble = readings.troubleOf(at);
    facts.push(
      `  id ${id}: ${row.model}, ${row.volts} V, ${temperature} °C, ${trouble ? "in error" : "no errors"}, ` +
        `torque ${torques[at] ? "on" : "off"}, at tick ${row.tick} of ${minPosition} to ${maxPosition}, offset ${homingOffset}`,
    );
    if (trouble) problems.push(`Servo ${id} reports ${trouble}.`);
    return { ...row, torque: torques[at] !== 0, trouble };
  });
  facts.push(
    `A round trip takes ${(roundTripSeconds * 1000).toFixed(1)} ms, so the highest safe rate is ${highestRate} Hz.`,
  );
  if (errorCounts.size > 0) {
    const remedy = "Check the cables, and that no two servos share an id.";
    problems.push(`Replies from ${listIds([...errorCounts.keys()])} were missing, late or damaged. ${remedy}`);
  }
  const summary = { type: family.name, baud: link.baud, servos: rows, ...timing };
  ((details.buses ??= []) as object[]).push(summary);
  return { servos, readings, timing };
}

/** Lists the serial ports, or scans the one that is named. No other is opened, since anything may be behind it. */
export async function examinePorts(diagnosis: Diagnosis, options: ServoDoctorOptions): Promise<void> {
  const { facts, problems, details } = diagnosis;
  const { port, baud, report, root } = options;
  if (port === undefined) {
    const ports = (details.ports = listPorts(root));
    for (const { path, stablePath } of ports) facts.push(`${path}${stablePath ? `, also ${stablePath}` : ""}`);
    if (ports.length > 0) facts.push("To scan one for servos, run `reins doctor --port PORT`.");
    else problems.push("There is no serial port. Plug the adapter in, with a USB cable that carries data.");
    return;
  }
  const candidates = Object.values(families).filter(({ baudCodes }) => baud === undefined || baudCodes.has(baud));
  if (candidates.length === 0) throw new InputError(`No servo that Reins drives runs at ${baud} baud.`);
  await withPort(port, baud ?? families.feetech.factoryBaud, diagnosis, options, async (link) => {
    report?.(`Looking for servos on ${port}.`);
    const found = await discoverServos(link, candidates, baud);
    if (found.length === 0) {
      problems.push(
        `No servo answers on ${port}. Check their cable, and their power supply, which USB does not replace.`,
      );
    }
    for (const { family, baud, ids } of found) {
      await link.setBaud(baud);
      await examineBus(new ServoBus(link, family), ids, diagnosis);
    }
    if (found.length > 1)
      problems.push("These servos differ in baud rate. `reins calibrate --new-baud` changes one's.");
  });
}

/** Pairs joints and servos. Null, with the reason among the problems, if the calibration does not fit. */
function examineCalibration(
  settings: BusSettings,
  servos: readonly ServoInfo[],
  hasModel: boolean,
  diagnosis: Diagnosis,
): ServoJoint[] | null {
  const { facts, problems, details } = diagnosis;
  details.calibrated = false;
  try {
    const calibration = findCalibration(settings);
    const joints = joinServos(settings, servos, calibration);
    details.calibrated = calibration !== undefined;
    if (calibration) facts.push(`${settings.calibrationPath} matches the servos.`);
    else if (hasModel)
      problems.push("The robot is not calibrated, so no policy will run on it. Run `reins calibrate`.");
    else facts.push("The robot is not calibrated, so each zero is tick 2048.");
    return joints;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(error.message);
    return null;
  }
}

function examineJoints(joints: readonly ServoJoint[], readings: Readings, { facts, problems }: Diagnosis): void {
  joints.forEach((joint, at) => {
    const { position, temperature } = readings.all[at];
    const { limits, label } = joint;
    const thresholds = thresholdsOf(limits);
    const angle = joint.followAngle(position);
    const [low, high] = limits.position === "continuous" ? [-Infinity, Infinity] : limits.position;
    const excess = Math.max(low - angle, angle - high);
    facts.push(`  ${label} is at ${angle.toFixed(2)} rad${excess > 0 ? `, past its range of ${low} to ${high}` : ""}`);
    if (excess > thresholds.rangeMargin) {
      problems.push(`${label} is too far outside its range to be armed. Move it inside, or run \`reins calibrate\`.`);
    }
    if (temperature > thresholds.temperature - HEAT_WARNING_DEGREES)
      problems.push(`${label} is at ${temperature} °C. Let it cool.`);
    const shortfall = joint.shortfall();
    if (shortfall) problems.push(shortfall);
  });
}

export async function examineServos(
  robot: RobotFile,
  diagnosis: Diagnosis,
  options: ServoDoctorOptions,
): Promise<void> {
  const settings = servoSettingsOf(robot);
  const { port, baud, family, rate } = settings;
  const { problems } = diagnosis;
  const ids = idsOf(settings.joints);
  await withPort(port, baud, diagnosis, options, async (link) => {
    const bus = new ServoBus(link, family);
    const present = await findServos(bus, ids);
    const absent = ids.filter((id) => !present.has(id));
    if (absent.length > 0) {
      problems.push(describeAbsence(bus, ids, absent));
      if (present.size > 0) await examineBus(bus, [...present.keys()], diagnosis);
      options.report?.(`Looking for ${listIds(absent)} at other ids and baud rates.`);
      const found = (await discoverServos(link, Object.values(families))).map(describeDiscovery);
      const remedy = "Correct the robot file, or change a servo with `reins calibrate --new-id` or `--new-baud`.";
      if (found.length > 0) problems.push(`A scan finds ${found.join("; ")}. ${remedy}`);
      return;
    }

    const { servos, readings, timing } = await examineBus(bus, ids, diagnosis);
    if (timing.highestRate < rate) problems.push(describeSlowness(readings.cycle, timing, rate));
    const joints = examineCalibration(settings, servos, robot.modelPath !== undefined, diagnosis);
    if (!joints) return;
    examineJoints(joints, readings, diagnosis);
    if (options.ask) await checkJointsByHand(robot, bus, joints, options.ask, diagnosis);
  });
}
