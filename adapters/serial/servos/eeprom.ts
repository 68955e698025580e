import { ReinsError } from "../../../src/core/errors.js";
import { idsOf, type ServoBus } from "./bus.js";
import type { ServoCalibration } from "./calibration-file.js";
import { lastTick } from "./family.js";
import { findServos } from "./inventory.js";

// Settings that outlast the power. Torque must be off.

/** A servo is deaf for a moment while it saves a setting. */
const savingSeconds = 0.05;

export async function writeCalibration(bus: ServoBus, calibration: readonly ServoCalibration[]): Promise<void> {
  const { registers, multiTurn, modeCodes } = bus.family;
  const ids = idsOf(calibration);
  if (registers.lock) await bus.set(registers.lock, ids, 0);
  if (multiTurn) {
    const modes = await bus.read(registers.mode, ids);
    const needTurns = calibration.filter(({ homing_offset, range_min, range_max }, at) => {
      const crossesSeam = range_min < homing_offset || range_max > lastTick + homing_offset;
      return modes[at] === modeCodes.position && (crossesSeam || Math.abs(homing_offset) > multiTurn.plainOffsetLimit);
    });
    await bus.set(registers.mode, idsOf(needTurns), multiTurn.modeCodes[0]);
  }
  await bus.set(
    registers.homingOffset,
    ids,
    calibration.map(({ homing_offset }) => homing_offset),
  );
  await bus.set(
    registers.minPosition,
    ids,
    calibration.map(({ range_min }) => range_min),
  );
  await bus.set(
    registers.maxPosition,
    ids,
    calibration.map(({ range_max }) => range_max),
  );
  if (registers.returnDelay) await bus.set(registers.returnDelay, ids, 0);
  if (registers.lock) await bus.set(registers.lock, ids, 1);
}

/** Gives one servo a new id and baud rate, and leaves the link at that rate. */
export async function readdress(bus: ServoBus, id: number, newId: number, newBaud: number): Promise<void> {
  const { link, family } = bus;
  const { registers } = family;
  const confirm = async (what: string): Promise<void> => {
    if ((await findServos(bus, [newId])).has(newId)) return;
    throw new ReinsError(`The servo did not take its new ${what}. \`reins doctor --port ${link.name}\` finds it.`);
  };

  if (registers.lock) await bus.set(registers.lock, [id], 0);
  if (registers.returnDelay) await bus.set(registers.returnDelay, [id], 0);
  bus.write(registers.id, [id], [newId]);
  await confirm("id");
  bus.write(registers.baud, [newId], [family.baudCodes.get(newBaud)!]);
  await bus.pause(savingSeconds);
  await link.setBaud(newBaud);
  await confirm("baud rate");
  if (registers.lock) await bus.set(registers.lock, [newId], 1);
}
