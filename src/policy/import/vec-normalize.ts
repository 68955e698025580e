// Stable-Baselines3 keeps the statistics of VecNormalize out of its zip, and without them a policy acts wrongly.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readInput } from "../../config/files.js";
import { InputError, messageOf } from "../../core/errors.js";
import { clamp } from "../../core/numbers.js";
import type { Reporter } from "../../core/reporter.js";
import { type NumpyArray, numpyArray, PythonObject, readPickle } from "./pickle.js";

const mostBytes = 16 * 2 ** 20;

export interface Normalization {
  readonly mean: readonly number[];
  readonly deviation: readonly number[];
  readonly clip: number;
}

/** What the zip shows of the observations in training. */
export interface Observed {
  readonly low: readonly number[];
  readonly high: readonly number[];
  /** The last ones as the network saw them, and as the environment gave them. Absent if it never trained. */
  readonly last?: { readonly seen: NumpyArray; readonly original: NumpyArray };
}

export interface NormalizationOptions {
  /** The file that `VecNormalize.save` wrote, or false to say that training used none. By default it is looked for. */
  readonly vecNormalize?: string | false | undefined;
  readonly report?: Reporter | undefined;
}

/** Null if it normalised only rewards. */
function readNormalization(path: string, size: number): Normalization | null {
  const bytes = readInput(path, mostBytes);
  try {
    const wrapper = readPickle(bytes);
    if (!(wrapper instanceof PythonObject) || !/^stable_baselines3\..*\.VecNormalize$/.test(wrapper.name)) {
      throw new Error("VecNormalize did not save it");
    }
    if (!wrapper.field("norm_obs")) return null;
    const statistics = wrapper.field("obs_rms");
    const [mean, variance] = ["mean", "var"].map(
      (name) => numpyArray(statistics instanceof PythonObject && statistics.field(name), `its ${name}`).values,
    );
    if (mean.length !== size) throw new Error(`it is for ${mean.length} observations, and the policy takes ${size}`);
    const [epsilon, clip] = [wrapper.field("epsilon"), wrapper.field("clip_obs")];
    if (typeof epsilon !== "number" || typeof clip !== "number") throw new Error("epsilon or clip_obs is not a float");
    return { mean, deviation: variance.map((value) => Math.sqrt(value + epsilon)), clip };
  } catch (error) {
    throw new InputError(`${path} is not usable as VecNormalize statistics: ${messageOf(error)}.`, { cause: error });
  }
}

/** Whether these statistics turn the last original observations into those that the network saw. */
function explains({ mean, deviation, clip }: Normalization, { last }: Observed): boolean {
  const fits = (value: number, at: number): boolean => {
    const normal = (value - mean[at % mean.length]) / deviation[at % mean.length];
    return Math.abs(clamp(normal, -clip, clip) - last!.seen.values[at]) < 1e-4;
  };
  return last?.original.values.every(fits) ?? false;
}

function looksNormalized({ low, high, last }: Observed): boolean {
  const isInBounds = ({ values }: NumpyArray): boolean =>
    values.every((value, at) => value >= low[at % low.length] && value <= high[at % low.length]);
  return !!last && (last.seen.type !== last.original.type || (isInBounds(last.original) && !isInBounds(last.seen)));
}

/** Beside the zip, as people and CheckpointCallback save them, or a folder down, as RL Baselines3 Zoo does. */
function nearbyFiles(zipPath: string): string[] {
  const folder = dirname(zipPath);
  return readdirSync(folder).flatMap((name) =>
    /(norm|stats).*\.pkl$/i.test(name)
      ? join(folder, name)
      : [join(folder, name, "vecnormalize.pkl")].filter(existsSync),
  );
}

export function findNormalization(
  zipPath: string,
  observed: Observed,
  options: NormalizationOptions,
): Normalization | null {
  const { vecNormalize, report } = options;
  const size = observed.low.length;
  if (vecNormalize !== undefined) return vecNormalize === false ? null : readNormalization(vecNormalize, size);

  const doubtful: string[] = [];
  for (const path of nearbyFiles(zipPath)) {
    let normalization: Normalization | null;
    try {
      normalization = readNormalization(path, size);
    } catch {
      continue; // It belongs to something else.
    }
    if (!normalization) continue;
    if (explains(normalization, observed)) {
      report?.(`Normalising observations with ${path}, which matches the last step of training.`);
      return normalization;
    }
    doubtful.push(path);
  }
  const sign = looksNormalized(observed)
    ? "it was trained on normalised observations"
    : doubtful[0] && `${doubtful[0]} may belong to it`;
  if (!sign) return null;
  throw new Error(`${sign}. Name its VecNormalize file with --vec-normalize FILE, or else add --no-vec-normalize`);
}
