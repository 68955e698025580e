robot: ../robots/rover.yaml
task: ../tasks/rover-go-to-goal.yaml
randomize:
  delay: [0, 60 ms]
  gains: [0.7, 1.5]

steps: 60_000
copies: 20
sac: { hidden: [64, 64], batchSize: 128, discount: 0.97 }
evaluation: { every: 20_000, episodes: 20 }
