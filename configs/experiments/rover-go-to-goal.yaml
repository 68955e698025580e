robot: ../robots/rover.yaml
task: ../tasks/rover-go-to-goal.yaml
randomize:
  mass: [0.8, 1.25]
  payload: { mass: [0, 300 g], at: chassis }
  contactFriction: [0.6, 1.2]
  damping: [0.5, 2]
  gains: [0.7, 1.5]
  delay: [0, 60 ms]
  observationDelay: [0, 50 ms]
  droppedTicks: [0, 2%]
  pushes: { every: 3 s, base: 1 N }

steps: 60_000
copies: 20
sac: { hidden: [64, 64], batchSize: 128, updatesPerStep: 0.25, discount: 0.97 }
evaluation: { every: 30_000, episodes: 32 }
