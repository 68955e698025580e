# With the penalty for falling, the walker learns to stand before the first obstacle.
env: BipedalWalkerHardcore-v3
actionRepeat: 3
steps: 20_000_000
copies: 16
sac:
  hidden: [256, 256]
  criticBins: 51
  normalizeRewards: true
  temperature: 0.01
  updatesPerStep: 0.25
  dropTerminalPenalty: true
  nStep: 4
  recency: 2
  randomSteps: 10_000
  schedule: { steps: 3_000_000, finalShare: 0.1 }
evaluation: { every: 100_000, episodes: 16 }
