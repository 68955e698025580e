env: Humanoid-v5
steps: 10_000_000
copies: 16
sac:
  hidden: [256, 256]
  actorHidden: [128, 128]
  criticBins: 51
  normalizeRewards: true
  temperature: 0.01
  updatesPerStep: 0.25
  recency: 2
  randomSteps: 10_000
  replayCapacity: 300_000
  schedule: { steps: 800_000, finalShare: 0.2 }
evaluation: { every: 50_000, episodes: 8 }
