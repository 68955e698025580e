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

export const presets = {
  /** The best return for the time spent, where simulation is cheap. */
  fast: {
    copies: 10,
    evaluateEvery: 25_000,
    sac: {
      updatesPerStep: 0.25,
      policyDelay: 2,
      nStep: 3,
      layerNorm: true,
      normalizeObservations: true,
      learningRate: 1e-3,
      targetAveraging: 0.01,
      temperature: 0.1,
      hindsightGoals: 4,
      targetEntropyPerDimension: -0.5,
    },
    robotSac: { noiseCorrelation: 0.7, smoothness: 4 },
  },
  plain: { copies: 1, evaluateEvery: 10_000, sac: {} },
} satisfies Record<string, Preset>;

export type PresetName = keyof typeof presets;
