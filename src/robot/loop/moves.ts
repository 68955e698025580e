// Slow moves through the gate. In a pose, a joint given NaN stays where it is.
import { ReinsError } from "../../core/errors.js";
import type { Loop } from "./loop.js";
import { movingPatienceSeconds } from "./patience.js";

const homeSettleSeconds = 0.2;
/** Long enough for a joint that has not followed its command to latch a stop, before anything is released. */
const parkSettleSeconds = 1;

/** Moves to where a task starts, unless the robot is stopped. A stop sets the loop's `fault`, and an obstacle throws. */
export async function goHome(loop: Loop, home: readonly number[]): Promise<void> {
  if (loop.fault || home.every(Number.isNaN)) return;
  if ((await move(loop, "moveSlowly", home, homeSettleSeconds)) || loop.fault) return;
  throw new ReinsError("The way to the home pose is blocked by the table or by the robot itself, so it holds.");
}

/** Moves to `pose`, even while stopped. True if it is then safe to release. */
export function park(loop: Loop, pose: readonly number[]): Promise<boolean> {
  return move(loop, "park", pose, parkSettleSeconds);
}

/** Whether the robot arrived, and then had time to catch up with its command. */
async function move(
  loop: Loop,
  kind: "moveSlowly" | "park",
  pose: readonly number[],
  settleSeconds: number,
): Promise<boolean> {
  const { gate, clock, stopCount, fault } = loop;
  const isDisturbed = (): boolean => loop.stopCount > stopCount || loop.fault !== fault;
  const giveUpAt = clock.now() + movingPatienceSeconds(gate.limits, loop.judged.position, pose);
  gate[kind](pose);
  await loop.until(() => gate.move !== "moving" || clock.now() > giveUpAt);
  if (gate.move === "moving") loop.stop("a slow move did not arrive in time", "following error");
  if (gate.move !== "arrived") return false;

  const settledAt = clock.now() + settleSeconds;
  await loop.until(() => clock.now() >= settledAt || isDisturbed());
  return !isDisturbed();
}
