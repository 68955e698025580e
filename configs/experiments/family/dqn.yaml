env: CartPole-v1
steps: 200_000
evaluation: { every: 5000, episodes: 10 }
algorithm: dqn
dqn:
  hidden: [64, 64]
  normalizeObservations: true
  batchSize: 64
  learningRate: 1e-3
  nStep: 3
  randomSteps: 1000
  updatesPerStep: 0.5
  targetAveraging: 1
  targetPeriod: 100
