# A2C is PPO with one update on the whole of a short rollout, where the clip has nothing to do.
env: CartPole-v1
steps: 200_000
evaluation: { every: 5000, episodes: 10 }
algorithm: ppo
ppo: { rolloutSteps: 8, epochs: 1, batchSize: 80, lambda: 1, normalizeAdvantages: false, learningRate: 1e-3 }
