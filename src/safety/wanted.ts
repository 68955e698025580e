import { createFault, plainFault } from "./fault.js";
import type { Joint } from "./joint.js";
import type { Fault } from "./verdict.js";

/** Hands each joint its entry of `wanted`, or says why none of it may be used. Nothing is coerced into a number. */
export function readWanted(wanted: ArrayLike<unknown> | null | undefined, joints: readonly Joint[]): Fault | null {
  const length = wanted?.length ?? 0;
  if (length !== joints.length) {
    return createFault("invalid command", null, length, joints.length, "it has VALUE values for LIMIT joints");
  }
  for (let index = 0; index < length; index++) {
    const value = wanted![index];
    if (!Number.isFinite(value)) {
      const found = typeof value === "number" || value === null ? value : `of type ${typeof value}`;
      return plainFault("invalid command", joints[index].limits.name, `it is ${found}, and must be a finite number`);
    }
    joints[index].wanted = value as number;
  }
  return null;
}
