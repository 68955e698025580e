env: Hopper-v5
steps: 10_000_000
sac: { recency: 3, discount: 0.995, schedule: { steps: 400_000, finalShare: 0.2 } }
evaluation: { every: 25_000, episodes: 8 }
