// Slow moves through the gate. In a pose, a joint given NaN stays where it is.
import type { Loop } from "./loop.js";
import { movingPatienceSeconds } from "./patience.js";

const homeSettleSeconds = 0.2;
const mostDetours = 2;
/** Long enough for a joint that has not followed its command to latch a stop, before anything is released. */
const parkSettleSeconds = 1;

/** Moves to where a task starts, unless the robot is stopped or `isOver`. If there is no way, it latches a stop. */
export async function goHome(loop: Loop, home: readonly number[], isOver = (): boolean => false): Promise<void> {
  if (home.every(Number.isNaN)) return;
  const mustGiveUp = (): boolean => loop.fault !== null || isOver();
  const moveTo = async (pose: readonly number[], settleSeconds: number): Promise<boolean> =>
    !mustGiveUp() && move(loop, "moveSlowly", pose, settleSeconds, isOver);

  for (let detours = 0; !(await moveTo(home, homeSettleSeconds)) && !mustGiveUp(); detours++) {
    if (detours === mostDetours) {
      return loop.stop("the way to the start pose is blocked by the table or by the robot itself", "out of range");
    }
    // Where moving all joints at once meets an obstacle, some joint can usually get clear on its own.
    for (const joint of home.keys()) {
      const alone = home.map((goal, other) => (other === joint ? goal : NaN));
      await moveTo(alone, 0);
    }
  }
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
  isOver = (): boolean => false,
): Promise<boolean> {
  const { gate, clock, stopCount, fault } = loop;
  const isDisturbed = (): boolean => loop.stopCount > stopCount || loop.fault !== fault;
  const giveUpAt = clock.now() + movingPatienceSeconds(gate.limits, loop.judged.position, pose);
  gate[kind](pose);
  await loop.until(() => gate.move !== "moving" || clock.now() > giveUpAt || isOver());
  if (gate.move === "moving" && isOver()) {
    gate.moveSlowly(pose.map(() => NaN));
    return false;
  }
  if (gate.move === "moving") loop.stop("a slow move did not arrive in time", "following error");
  if (gate.move !== "arrived") return false;

  const settledAt = clock.now() + settleSeconds;
  await loop.until(() => clock.now() >= settledAt || isDisturbed());
  return !isDisturbed();
}
