import type { SacSettings } from "./settings.js";

export interface Preset {
  readonly copies: number;
  /** Steps between evaluations. */
  readonly evaluateEvery: number;
  /** Where it differs from textbook SAC. */
  readonly sac: Partial<SacSettings>;
  /** What it adds for a robot's task. */
  readonly robotSac?: Partial<SacSettings>;
}

const tuned = {
  hidden: [128, 128],
  batchSize: 128,
  learningRate: 1e-3,
  nStep: 3,
  unitWeights: true,
  normalizeObservations: true,
  targetAveraging: 0.01,
  targetEntropyPerDimension: -0.5,
  hindsightGoals: 4,
  randomSteps: 2000,
};
const smooth = { noiseCorrelation: 0.7, smoothness: 4 };

export const presets = {
  /** The best return for the time spent, where simulation is cheap. */
  fast: {
    copies: 10,
    evaluateEvery: 25_000,
    sac: { ...tuned, layerNorm: true, updatesPerStep: 0.5, policyDelay: 2, temperature: 0.1 },
    // The search that chose the other values had no robot tasks in it.
    robotSac: { ...smooth, randomSteps: 5000, unitWeights: false },
  },
  /** The best return for the steps taken, where they are dear or a GPU makes updates cheap. */
  "sample-efficient": {
    copies: 1,
    evaluateEvery: 5000,
    sac: {
      ...tuned,
      batchNorm: true,
      criticBins: 51,
      normalizeRewards: true,
      updatesPerStep: 2,
      policyDelay: 3,
      temperature: 0.003,
    },
    robotSac: smooth,
  },
  plain: { copies: 1, evaluateEvery: 10_000, sac: {} },
} satisfies Record<string, Preset>;

export type PresetName = keyof typeof presets;
