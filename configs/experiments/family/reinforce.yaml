# REINFORCE is A2C with no critic. Its returns end with the rollout, which must therefore be long.
env: CartPole-v1
steps: 500_000
evaluation: { every: 10_000, episodes: 10 }
algorithm: ppo
copies: 4
ppo: { baseline: false, rolloutSteps: 500, epochs: 1, batchSize: 2000, lambda: 1, learningRate: 5e-3 }
