env: InvertedPendulum-v5
steps: 200_000
evaluation: { every: 10_000, episodes: 5 }
algorithm: ppo
