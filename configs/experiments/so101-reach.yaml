robot: ../robots/so101.yaml
task: ../tasks/so101-reach.yaml
randomize:
  delay: [0, 60 ms]
  gains: [0.7, 1.5]
  backlash: [0, 1 deg]
  calibration: 0.75 deg
steps: 150_000
copies: 32
sac:
  hidden: [128, 128]
  batchSize: 256
  updatesPerStep: 0.125
  policyDelay: 2
  nStep: 3
  discount: 0.95
evaluation: { every: 25_000, episodes: 100 }
