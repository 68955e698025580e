import { z } from "zod";

const count = (most: number): z.ZodInt => z.int().min(1).max(most);

/** The defaults are textbook SAC. docs/learning.md explains each setting. */
export const sacSettingsSchema = z.strictObject({
  hidden: z.array(count(8192)).min(1).max(16).default([256, 256]),
  layerNorm: z.boolean().default(false),
  normalizeObservations: z.boolean().default(false),
  batchSize: count(65_536).default(256),
  learningRate: z.number().positive().default(3e-4),
  discount: z.number().min(0).max(1).default(0.99),
  nStep: count(1000).default(1),
  targetAveraging: z.number().positive().max(1).default(0.005),
  temperature: z.number().min(0).default(1),
  learnTemperature: z.boolean().default(true),
  targetEntropyPerDimension: z.number().max(Math.LN2).default(-1),
  entropyInTarget: z.boolean().default(true),
  noiseCorrelation: z.number().min(0).lt(1).default(0),
  smoothness: z.number().min(0).default(0),
  hindsightGoals: z.int().min(0).max(64).default(0),
  cloningUpdates: z.int().min(0).default(0),
  cloningWeight: z.number().min(0).default(0),
  randomSteps: z.int().min(0).default(5000),
  updatesPerStep: z.number().positive().max(1000).default(1),
  policyDelay: count(1000).default(1),
  /** Row counts are float32 in the graph, and so exact up to 2²⁴. */
  replayCapacity: count(2 ** 24).optional(),
});

export type SacSettings = z.output<typeof sacSettingsSchema>;
