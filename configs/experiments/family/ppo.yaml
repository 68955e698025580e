env: CartPole-v1
steps: 200_000
evaluation: { every: 5000, episodes: 10 }
algorithm: ppo
