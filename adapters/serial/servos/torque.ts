import { ReinsError } from "../../../src/core/errors.js";
import { jointModes } from "../../../src/core/limits.js";
import { clamp } from "../../../src/core/numbers.js";
import { idsOf, listIds, type ServoBus } from "./bus.js";
import { goalRegister, nearestTurn, radiansPerTick, watchdogUnitSeconds, withinTurn } from "./family.js";
import { describeAbsence, findServos } from "./inventory.js";
import { gripperOf, type ServoJoint } from "./servo-joint.js";

/** How far a servo may be from its first goal, as on a hard stop a little past its range: 5 degrees. */
const largestFirstStepTicks = 57;

/** While its torque is off, a servo may keep its goal at its present position, which wavers. */
const goalSlackTicks = 3;

/** After a replug this may be another robot, or the same one calibrated anew. */
async function checkUnchanged(bus: ServoBus, joints: readonly ServoJoint[]): Promise<void> {
  const offsets = await bus.read(bus.family.registers.homingOffset, idsOf(joints));
  const changed = idsOf(joints.filter(({ servo }, at) => servo.homingOffset !== offsets[at]));
  if (changed.length > 0) throw new ReinsError(`The calibration in ${listIds(changed)} has changed. Start again.`);
}

async function setModes(bus: ServoBus, joints: readonly ServoJoint[]): Promise<void> {
  const { registers } = bus.family;
  const modes = await bus.read(registers.mode, idsOf(joints));
  const wrong = joints.filter(({ modeCode }, at) => modes[at] !== modeCode);
  const torque = await bus.read(registers.torque, idsOf(wrong));
  const holding = idsOf(wrong.filter((_, at) => torque[at] !== 0));
  if (holding.length > 0) {
    const remedy = "Support the robot and run `reins release`.";
    throw new ReinsError(`The mode of ${listIds(holding)} must change, but torque is on. ${remedy}`);
  }
  await bus.set(
    registers.mode,
    idsOf(wrong),
    wrong.map(({ modeCode }) => modeCode),
  );
}

/** Makes the speed registers mean what we take them to. */
async function setOptions(bus: ServoBus, joints: readonly ServoJoint[]): Promise<void> {
  const { registers, options, speedUnit } = bus.family;
  const found = await bus.read(registers.options, idsOf(joints));
  for (const [at, joint] of joints.entries()) {
    const wanted = (found[at] | options.set) & ~options.clear;
    joint.speedUnit = speedUnit(wanted);
    if (wanted === found[at]) continue;
    // While a Feetech servo is locked, a change lasts only until its power goes, so other programs find it as it was.
    if (registers.lock) bus.write(registers.lock, [joint.id], [1]);
    await bus.set(registers.options, [joint.id], wanted).catch((error: unknown) => {
      // For a position joint the unit only affects a backstop, since the gate limits its speed.
      if (joint.limits.mode !== "position") throw error;
    });
  }
}

/** Refuses a first goal that would make a servo jump, or go the long way round its seam. */
async function checkFirstGoals(bus: ServoBus, joints: readonly ServoJoint[], angles: readonly number[]): Promise<void> {
  const readings = await bus.read(bus.family.registers.position, idsOf(joints));
  joints.forEach((joint, at) => {
    const [low, high] = joint.tickRange;
    const wanted = joint.tickAt(angles[at]);
    const present = joint.countsTurns ? nearestTurn(readings[at], wanted) : withinTurn(readings[at]);
    joint.turnTicks = joint.countsTurns ? readings[at] - present : 0;
    const step = Math.abs(clamp(wanted, low, high) - present);
    if (step <= largestFirstStepTicks) return;
    const degrees = ((step * radiansPerTick * 180) / Math.PI).toFixed(0);
    throw new ReinsError(
      `${joint.label} would jump ${degrees} degrees: it is at tick ${present}, its first goal is ${Math.round(wanted)}, ` +
        `and it accepts ${low} to ${high}. Move it well inside its range and keep it still, or run \`reins calibrate\`.`,
    );
  });
}

/** Limits first, then goals, then torque. Each is read back before the next, since a sync write can be lost unseen. */
export async function turnTorqueOn(
  bus: ServoBus,
  joints: readonly ServoJoint[],
  commands: readonly number[],
  watchdogSeconds: number | null,
): Promise<void> {
  const { registers, fullEffort } = bus.family;
  const commandOf = (joint: ServoJoint): number => commands[joints.indexOf(joint)];
  const positioned = joints.filter(({ limits }) => limits.mode === "position");
  const grippers = joints.filter(({ limits }) => gripperOf(limits));

  await checkUnchanged(bus, joints);
  await setModes(bus, joints);
  await setOptions(bus, joints);
  await checkFirstGoals(bus, positioned, positioned.map(commandOf));
  // A tripped watchdog refuses goals until it is cleared.
  if (registers.watchdog) await bus.set(registers.watchdog, idsOf(joints), 0);
  // The gate shapes acceleration, and a ramp left in the servo would only add lag.
  await bus.set(registers.accelerationLimit, idsOf(joints), 0);
  // Rounded up, since 0 means no limit at all.
  const speeds = positioned.map(({ limits, speedUnit }) => Math.ceil(limits.velocity / speedUnit));
  await bus.set(registers.speedLimit, idsOf(positioned), speeds);
  const caps = grippers.map(({ limits, servo }) =>
    Math.min(Math.ceil(gripperOf(limits)!.effortShare * fullEffort), servo.topEffort),
  );
  await bus.set(registers.effortLimit, idsOf(grippers), caps);
  for (const mode of jointModes) {
    const group = joints.filter(({ limits }) => limits.mode === mode);
    const goals = group.map((joint) => joint.goalFor(commandOf(joint)));
    if (group.length > 0)
      await bus.set(goalRegister(bus.family, mode), idsOf(group), goals, mode === "position" ? goalSlackTicks : 0);
  }
  if (registers.watchdog) {
    await bus.set(registers.watchdog, idsOf(joints), Math.round(watchdogSeconds! / watchdogUnitSeconds));
  }
  await bus.set(registers.torque, idsOf(joints), 1);
}

/** Needs no calibration, and no servo but its own. Throws, once it has done what it can, if any may still hold. */
export async function turnTorqueOff(bus: ServoBus, ids: readonly number[]): Promise<void> {
  const { family } = bus;
  const models = await findServos(bus, ids);
  const foreign = ids.filter((id) => models.has(id) && !family.modelOf(models.get(id)!));
  const silent = ids.filter((id) => !models.has(id));
  const known = ids.filter((id) => !foreign.includes(id) && !silent.includes(id));
  // One that cannot be heard may still hear.
  bus.write(
    family.registers.torque,
    silent,
    silent.map(() => 0),
  );
  await bus.set(family.registers.torque, known, 0);
  // A watchdog that tripped when its host died would refuse the next program's goals.
  if (family.registers.watchdog) await bus.set(family.registers.watchdog, known, 0);
  if (known.length === ids.length) return;
  const findings = [
    known.length > 0 && `Torque is off on ${listIds(known)}.`,
    silent.length > 0 && describeAbsence(bus, ids, silent),
    foreign.length > 0 && `Reins does not know the model of ${listIds(foreign)}.`,
    `Torque may still be on for ${listIds([...silent, ...foreign])}: support the robot, and cut its power.`,
  ];
  throw new ReinsError(findings.filter(Boolean).join(" "));
}
