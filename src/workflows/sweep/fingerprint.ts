import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../core/errors.js";
import { sacSettingsSchema } from "../../learn/settings.js";
import { resolveExperiment, type Experiment, type ExperimentInput } from "../experiment.js";
import type { SweepRecord } from "./folder.js";

/** In the order in which they are hashed. Any other counts only when it is set, so that adding one strands no sweep. */
const alwaysHashed = `hidden layerNorm normalizeObservations batchSize learningRate discount nStep targetAveraging
  temperature learnTemperature targetEntropyPerDimension entropyInTarget noiseCorrelation smoothness hindsightGoals
  cloningUpdates cloningWeight randomSteps updatesPerStep policyDelay replayCapacity`.split(/\s+/);

function hashedPart(sac: Record<string, unknown>): object {
  const defaults: Record<string, unknown> = sacSettingsSchema.parse({});
  const set = Object.keys(sac).filter((key) => !isDeepStrictEqual(sac[key], defaults[key]));
  return Object.fromEntries([...alwaysHashed, ...set].map((key) => [key, sac[key]]));
}

export function fingerprintOf({ settings, source }: Experiment): string {
  // The name of its section tells the algorithm.
  const hashed = { ...settings, algorithm: undefined, sac: settings.sac && hashedPart(settings.sac) };
  return createHash("sha256")
    .update(JSON.stringify([hashed, source]))
    .digest("hex");
}

export async function unchangedExperiment({
  name,
  experiment,
  overrides,
  fingerprint,
}: SweepRecord): Promise<Experiment> {
  const base = await resolveExperiment(experiment as ExperimentInput, overrides);
  if (fingerprintOf(base) === fingerprint) return base;
  throw new InputError(
    `${name} has changed since this sweep began, or its preset has, so its runs could not be compared. ` +
      "Undo the change and go on with --resume, or start a new sweep.",
  );
}
