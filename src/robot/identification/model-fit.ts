import type { Limits } from "../../core/limits.js";
import type { RobotModel } from "../model/model.js";
import type { Rig } from "../simulation/rig.js";
import { fitLeastSquares, type Unknown } from "./least-squares.js";
import { shareCopies } from "./limbs.js";
import { replayInModel, type Variant } from "./model-replay.js";
import { compared, longestDelaySeconds, type Move, sampled, sizeOf } from "./moves.js";
import { mostBacklash } from "./response.js";
import { difference, joined, rms } from "./series.js";

export interface ModelFit {
  readonly best: Variant;
  /** The standard errors. That of a factor is itself a factor. */
  readonly doubt: Variant;
}

const unknownsPerJoint = 4;
const sharedUnknowns = 2;

/** Where an arm carries things: the outermost site of its last link before any gripper, or else that link. */
export function handOf({ joints }: Limits, model: RobotModel): string | undefined {
  const wrist = joints.findLast((joint) => joint.mode === "effort" || (joint.mode === "position" && !joint.gripper));
  const body = model.joints.find(({ name }) => name === wrist?.name)?.body;
  if (body === undefined) return undefined;
  const sites = model.sites.filter((site) => site.body === body && site.name);
  const [site] = sites.sort((a, b) => Math.hypot(...b.position) - Math.hypot(...a.position));
  return site?.name ?? (model.bodies[body].name || undefined);
}

/** One for the candidate, and one for a nudge to each unknown. Limbs share them. */
export function copiesToFit(limbs: readonly number[][]): number {
  return 1 + sharedUnknowns + unknownsPerJoint * Math.max(...limbs.map(({ length }) => length));
}

/** Finds the variant of the rig's model that best repeats `moves` on the joints of `limbs`. */
export async function fitModel(
  rig: Rig,
  moves: readonly Move[],
  limbs: readonly number[][],
  { delaySeconds, carries }: { delaySeconds: number; carries: boolean },
): Promise<ModelFit> {
  const joints = limbs.flat();
  const factor: Unknown = { start: 0, bounds: [Math.log(0.05), Math.log(10)], nudge: 0.03, spread: 0.7 };
  const upTo = (most: number, nudge: number, spread: number): Unknown => ({
    start: 0,
    bounds: [0, most],
    nudge,
    spread,
  });
  const unknowns = [
    { ...upTo(longestDelaySeconds, 0.002, 0.05), start: delaySeconds },
    upTo(carries ? 1000 : 0, 0.005, 2),
    ...joints.flatMap((joint) => {
      const { mode, unit } = rig.limits.joints[joint];
      return [factor, factor, factor, upTo(mode === "position" && unit === "rad" ? mostBacklash : 0, 0.002, 0.05)];
    }),
  ].map((unknown) => (unknown.bounds[1] === 0 ? { ...unknown, spread: 1e-9 } : unknown));
  const variantOf = ([delaySeconds, payloadKg, ...rest]: number[]): Variant => ({
    delaySeconds,
    payloadKg,
    joints: new Map(
      joints.map((joint, at) => {
        const own = rest.slice(unknownsPerJoint * at);
        const [gain, damping, friction] = own.map(Math.exp);
        return [joint, { gain, damping, friction, backlash: own[3] }];
      }),
    ),
  });

  const errorsOf = async (candidates: number[][]): Promise<Float64Array[]> => {
    const errors = candidates.map((): Float64Array[] => []);
    const { variants, places } = shareCopies(candidates.map(variantOf), limbs);
    for (const move of moves) {
      const replayed = await replayInModel(rig, move, variants, true);
      for (const joint of joints) {
        const limb = limbs.findIndex((members) => members.includes(joint));
        const measured = compared(move, move.measured[joint]);
        const size = sizeOf(rig.limits.joints[joint]);
        const misses = replayed.map((paths) =>
          difference(sampled(move, paths[joint]), measured).map((by) => by / size),
        );
        places.forEach((place, at) => errors[at].push(misses[place[limb]]));
      }
    }
    return errors.map(joined);
  };
  // A weak joint can pass for a late one, so the search starts from the best of a few mixtures.
  const guesses = [0, delaySeconds].flatMap((delay) =>
    [0, -0.7, 0.7].map((gain) => [delay, 0, ...joints.flatMap(() => [gain, 0, 0, 0])]),
  );
  const misses = (await errorsOf(guesses)).map(rms);
  const estimates = await fitLeastSquares(unknowns, errorsOf, guesses[misses.indexOf(Math.min(...misses))]);
  return {
    best: variantOf(estimates.map(({ value }) => value)),
    doubt: variantOf(estimates.map(({ doubt }) => doubt)),
  };
}
