import { createHash } from "node:crypto";
import { InputError } from "../../core/errors.js";
import { resolveExperiment, type Experiment, type ExperimentInput } from "../experiment.js";
import type { SweepRecord } from "./folder.js";

export function fingerprintOf({ settings, source }: Experiment): string {
  return createHash("sha256")
    .update(JSON.stringify([settings, source]))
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
    `${name} has changed since this sweep began, so its runs could not be compared. ` +
      "Undo the change and go on with --resume, or start a new sweep.",
  );
}
