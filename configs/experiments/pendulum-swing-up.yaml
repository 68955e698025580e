robot: ../robots/pendulum.yaml
task: ../tasks/pendulum-swing-up.yaml
randomize:
  mass: [0.9, 1.1]
  damping: [0.5, 2]
  gains: [0.85, 1.15]
  calibration: 1 deg
  encoderSteps: 4096
  encoderNoise: [0, 0.1 deg]
  delay: [0, 20 ms]
  observationDelay: [0, 10 ms]
  droppedTicks: [0, 1%]
  pushes: { every: 3 s, joints: 10% }

steps: 60_000
copies: 20
sac: { hidden: [64, 64], batchSize: 128, updatesPerStep: 0.25, discount: 0.98, smoothness: 0.3 }
evaluation: { every: 30_000, episodes: 32 }
