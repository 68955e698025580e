robot: ../robots/pendulum.yaml
task: ../tasks/pendulum-swing-up.yaml
randomize:
  delay: [0, 20 ms]
  gains: [0.85, 1.15]

steps: 40_000
sac: { hidden: [64, 64], batchSize: 128, discount: 0.98 }
evaluation: { every: 10_000, episodes: 20 }
