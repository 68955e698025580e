import { ReinsError } from "../../../src/core/errors.js";
import { listIds, type ServoBus } from "./bus.js";
import { lastTick, type ServoModel } from "./family.js";
import type { Register } from "./register.js";

/** What a servo is, and how it is set up. */
export interface ServoInfo {
  readonly id: number;
  readonly model: ServoModel;
  readonly mode: number;
  readonly options: number;
  readonly homingOffset: number;
  readonly minPosition: number;
  readonly maxPosition: number;
  /** The largest goal speed, effort cap and current that it accepts, in its own units. */
  readonly topSpeed: number;
  readonly topEffort: number;
  readonly topCurrent: number;
}

const scans = 3;
const largestGoal = 2 ** 15 - 1;

/** The model numbers of those among `ids` that answer, with second chances for the others. */
export async function findServos(bus: ServoBus, ids: readonly number[]): Promise<Map<number, number>> {
  const models = new Map<number, number>();
  for (let scan = 0; scan < scans && models.size < ids.length; scan++) {
    for (const [id, model] of await bus.scan(ids.filter((id) => !models.has(id)))) models.set(id, model);
  }
  return models;
}

export function describeAbsence({ link, family }: ServoBus, ids: readonly number[], absent: readonly number[]): string {
  if (link.lost !== null) return `${link.name} is gone: ${link.lost}.`;
  if (absent.length === ids.length) {
    const causes = "Check the servos' power supply, which USB does not replace, and the baud rate";
    return `No ${family.name} servo answers on ${link.name} at ${link.baud} baud (expected ${listIds(ids)}). ${causes}.`;
  }
  const present = listIds(ids.filter((id) => !absent.includes(id)));
  return `No answer from ${listIds(absent)} on ${link.name}; found ${present}. Check the cable, and each servo's id.`;
}

/** Reads, and writes nothing. Throws unless every servo answers and is of a kind that we can drive. */
export async function takeInventory(bus: ServoBus, ids: readonly number[]): Promise<ServoInfo[]> {
  const { family, link } = bus;
  const numbers = await findServos(bus, ids);
  const absent = ids.filter((id) => !numbers.has(id));
  if (absent.length > 0) {
    throw new ReinsError(`${describeAbsence(bus, ids, absent)} \`reins doctor --port ${link.name}\` looks for them.`);
  }
  const models = ids.map((id) => {
    const model = family.modelOf(numbers.get(id)!);
    if (model) return model;
    throw new ReinsError(
      `Servo ${id} is model ${numbers.get(id)}. Reins drives Feetech's STS and Dynamixel's X series.`,
    );
  });

  const read = async (register?: Register): Promise<number[]> => (register ? bus.read(register, ids) : []);
  const { registers } = family;
  const mode = await read(registers.mode);
  const options = await read(registers.options);
  const homingOffset = await read(registers.homingOffset);
  const minPosition = await read(registers.minPosition);
  const maxPosition = await read(registers.maxPosition);
  const topSpeed = await read(registers.topSpeed);
  const topEffort = await read(registers.topEffort);
  // A model with no current control has no such register, and may refuse to read it.
  const withCurrent = ids.filter((_, at) => models[at].stallTorque);
  const topCurrent = registers.topCurrent ? await bus.read(registers.topCurrent, withCurrent) : [];
  // An upper limit of 0 means that none is set.
  return ids.map((id, at) => ({
    id,
    model: models[at],
    mode: mode[at],
    options: options[at],
    homingOffset: homingOffset[at],
    minPosition: minPosition[at],
    maxPosition: maxPosition[at] || lastTick,
    topSpeed: topSpeed[at] || largestGoal,
    topEffort: topEffort[at] || family.fullEffort,
    topCurrent: topCurrent[withCurrent.indexOf(id)] || largestGoal,
  }));
}
