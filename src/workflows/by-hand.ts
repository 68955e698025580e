import type { ServoBus } from "../../adapters/serial/servos/bus.js";
import { ReinsError } from "../core/errors.js";

/** Gives a person an instruction, and resolves once they have carried it out. Rejects if they give up. */
export type Ask = (instruction: string) => Promise<void>;

const pollSeconds = 0.01;

/** Hands each servo's position to `onReadings` over and over, until the person has done as asked and once more. */
export async function watchWhile(
  asked: Promise<void>,
  bus: ServoBus,
  ids: readonly number[],
  onReadings: (readings: readonly number[]) => void,
): Promise<void> {
  let isDone = false;
  const stop = (): boolean => (isDone = true);
  asked.then(stop, stop);
  for (let isLast = false; !isLast; await bus.pause(pollSeconds)) {
    isLast = isDone;
    onReadings(await bus.read(bus.family.registers.position, ids));
  }
  await asked;
}

async function holdsTorque(bus: ServoBus, ids: readonly number[]): Promise<boolean> {
  return (await bus.read(bus.family.registers.torque, ids)).some((torque) => torque !== 0);
}

/** Turns torque off, but never under a robot that nobody is holding. */
export async function releaseWithLeave(bus: ServoBus, ids: readonly number[], ask?: Ask): Promise<void> {
  if (!(await holdsTorque(bus, ids))) return;
  if (!ask) throw new ReinsError("Torque is on. Support the robot and run `reins release` first.");
  await ask("Torque is on, and is about to be turned off. Support the robot, or it will fall.");
  await bus.set(bus.family.registers.torque, ids, 0);
}
