# Textbook SAC, cut down to suit a small task.
env: Pendulum-v1
steps: 30_000
evaluation: { every: 2500, episodes: 10 }
preset: plain
copies: 5
sac: { hidden: [64, 64], batchSize: 128, learningRate: 1e-3, randomSteps: 1000 }
