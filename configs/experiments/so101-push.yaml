# Make the demonstrations with scripts/push-demonstrations.mjs, and give them to `reins train` with --demos.
robot: ../robots/so101-cube.yaml
task: ../tasks/so101-push.yaml
randomize:
  mass: [0.9, 1.1]
  contactFriction: [0.75, 1.25]
  friction: [0.5, 2]
  damping: [0.7, 1.3]
  gains: [0.7, 1.5]
  backlash: [0, 1 deg]
  calibration: 0.5 deg
  encoderSteps: 4096
  encoderNoise: [0, 0.1 deg]
  delay: [0, 40 ms]

steps: 20_000
copies: 10
sac:
  hidden: [128, 128]
  batchSize: 128
  updatesPerStep: 1
  discount: 0.95
  randomSteps: 500
  temperature: 0.01
  entropyInTarget: false
evaluation: { every: 5000, episodes: 50 }
