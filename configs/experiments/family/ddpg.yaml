# DDPG is TD3 without its three additions.
env: Pendulum-v1
steps: 30_000
evaluation: { every: 2500, episodes: 10 }
algorithm: td3
copies: 5
td3:
  critics: 1
  targetNoise: 0
  policyDelay: 1
  hidden: [64, 64]
  batchSize: 128
  learningRate: 1e-3
  randomSteps: 1000
