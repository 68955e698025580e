// Limbs that cannot move each other are tried out in the same copy of a simulator.
import { isDeepStrictEqual } from "node:util";
import type { Limits } from "../../core/limits.js";
import { lineage } from "../model/kinematics.js";
import type { RobotModel } from "../model/model.js";
import type { JointVariant, Variant } from "./model-replay.js";

/** Groups `joints` so that no two groups hang from one joint. A base that floats makes them all one. */
export function limbsOf({ joints: limits }: Limits, model: RobotModel, joints: readonly number[]): number[][] {
  const roots = joints.map((joint) =>
    lineage(model, model.joints.find(({ name }) => name === limits[joint].name)!.body).findLast((link) =>
      model.joints.some(({ body }) => body === link),
    ),
  );
  return [...new Set(roots)].map((root) => joints.filter((_, at) => roots[at] === root));
}

/**
 * The fewest variants that between them show each limb of each candidate, and for each candidate and limb, which of
 * them does.
 */
export function shareCopies(
  candidates: readonly Variant[],
  limbs: readonly number[][],
): { variants: Variant[]; places: number[][] } {
  const variants: (Variant & { joints: Map<number, JointVariant> })[] = [];
  const places = candidates.map(({ delaySeconds, payloadKg, joints }) =>
    limbs.map((limb) => {
      const hasRoom = (it: Variant): boolean =>
        it.delaySeconds === delaySeconds &&
        it.payloadKg === payloadKg &&
        limb.every((joint) => !it.joints.has(joint) || isDeepStrictEqual(it.joints.get(joint), joints.get(joint)));
      if (!variants.some(hasRoom)) variants.push({ delaySeconds, payloadKg, joints: new Map() });
      const place = variants.findIndex(hasRoom);
      for (const joint of limb) variants[place].joints.set(joint, joints.get(joint)!);
      return place;
    }),
  );
  return { variants, places };
}
