// docs/algorithms.md explains each setting. A new one must default to off, since old checkpoints take the default.
import { z } from "zod";

export const count = (most: number): z.ZodInt => z.int().min(1).max(most);
export const share = z.number().min(0).max(1);
export const layers = z.array(count(8192)).min(1).max(16);

/** What every algorithm has. */
export const learnerSettingsSchema = z.strictObject({
  hidden: layers.default([256, 256]),
  layerNorm: z.boolean().default(false),
  normalizeObservations: z.boolean().default(false),
  normalizeRewards: z.boolean().default(false),
  rewardScale: z.number().positive().default(1),
  dropTerminalPenalty: z.boolean().default(false),
  batchSize: count(65_536).default(256),
  learningRate: z.number().positive().default(3e-4),
  schedule: z
    .strictObject({
      steps: z.int().min(1),
      shape: z.enum(["linear", "cosine"]).default("linear"),
      finalShare: share.default(0),
    })
    .optional(),
  gradientClip: z.number().positive().optional(),
  discount: share.default(0.99),
});

/** What every algorithm with a replay and target networks has. */
export const replaySettingsSchema = learnerSettingsSchema.extend({
  nStep: count(1000).default(1),
  targetAveraging: z.number().positive().max(1).default(0.005),
  targetPeriod: count(1_000_000).default(1),
  noiseCorrelation: z.number().min(0).lt(1).default(0),
  hindsightGoals: z.int().min(0).max(64).default(0),
  randomSteps: z.int().min(0).default(5000),
  updatesPerStep: z.number().positive().max(1000).default(1),
  /** Row counts are float32 in the graph, and so exact up to 2²⁴. */
  replayCapacity: count(2 ** 24).optional(),
  recency: z.number().min(0).max(50).default(0),
  priorities: z
    .strictObject({
      exponent: share.default(0.6),
      correction: share.default(0.4),
      fullCorrectionAt: z.int().min(1).optional(),
    })
    .optional(),
});

/** The defaults are textbook SAC. */
export const sacSettingsSchema = replaySettingsSchema.extend({
  actorHidden: layers.optional(),
  temperature: z.number().min(0).default(1),
  learnTemperature: z.boolean().default(true),
  targetEntropyPerDimension: z.number().max(Math.LN2).default(-1),
  targetEntropyShare: z.number().positive().lt(1).default(0.6),
  entropyInTarget: z.boolean().default(true),
  policyDelay: count(1000).default(1),
  deterministicActor: z.boolean().default(false),
  discrete: z.enum(["expectation", "gumbel"]).default("expectation"),
  valueNetwork: z.boolean().default(false),
  criticBins: z
    .int()
    .min(0)
    .max(255)
    .refine((bins) => bins !== 1, "give 2 or more, or 0 for none.")
    .default(0),
  batchNorm: z.boolean().default(false),
  unitWeights: z.boolean().default(false),
  smoothness: z.number().min(0).default(0),
  cloningUpdates: z.int().min(0).default(0),
  cloningWeight: z.number().min(0).default(0),
});

export type SacSettings = z.output<typeof sacSettingsSchema>;
export type ReplaySettings = z.output<typeof replaySettingsSchema>;

/** Any algorithm's settings, as far as the learner reads them. */
export type LearnerSettings = z.output<typeof learnerSettingsSchema> &
  Partial<ReplaySettings & Pick<SacSettings, "policyDelay" | "cloningUpdates">>;

/** A setting that cannot go with the others, if there is one. */
export function conflictIn(sac: SacSettings): { key: keyof SacSettings; message: string } | undefined {
  const conflicts: [key: keyof SacSettings, holds: unknown, message: string][] = [
    [
      "temperature",
      sac.learnTemperature && sac.temperature === 0,
      "a learned temperature must start above 0. For none, add learnTemperature: false.",
    ],
    [
      "criticBins",
      sac.criticBins && !(sac.normalizeRewards && sac.rewardScale === 1),
      "the bins span a fixed range, so they need normalizeRewards: true and no rewardScale.",
    ],
    ["valueNetwork", sac.valueNetwork && sac.criticBins, "it cannot go with criticBins."],
    ["batchNorm", sac.batchNorm && !sac.criticBins, "it needs criticBins."],
  ];
  const found = conflicts.find(([, holds]) => holds);
  return found && { key: found[0], message: found[2] };
}
