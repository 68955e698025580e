env: Ant-v5
steps: 10_000_000
copies: 16
sac:
  hidden: [256, 256]
  actorHidden: [128, 128]
  criticBins: 51
  normalizeRewards: true
  temperature: 0.01
  updatesPerStep: 0.25
  nStep: 2
  recency: 2
  randomSteps: 10_000
  targetEntropyPerDimension: -1
  schedule: { steps: 1_200_000, finalShare: 0.2 }
evaluation: { every: 50_000, episodes: 8 }
