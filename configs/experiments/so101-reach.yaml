robot: ../robots/so101.yaml
task: ../tasks/so101-reach.yaml
randomize:
  mass: [0.9, 1.1]
  payload: { mass: [0, 30 g], at: gripperframe }
  friction: [0.5, 2]
  damping: [0.7, 1.3]
  gains: [0.7, 1.5]
  backlash: [0, 1 deg]
  calibration: 0.75 deg
  encoderSteps: 4096
  encoderNoise: [0, 0.1 deg]
  delay: [0, 60 ms]
  observationDelay: [0, 20 ms]
  droppedTicks: [0, 2%]
  pushes: { every: 3 s, joints: 5% }

steps: 576_000
copies: 48
threads: 1 # The networks are small, and the simulator needs a core of its own.
sac:
  hidden: [128, 128]
  batchSize: 128
  updatesPerStep: 0.125
  discount: 0.985 # Far enough ahead that turning right round for a goal behind the arm pays.
  nStep: 4
  targetEntropyPerDimension: -0.7
evaluation: { every: 192_000, episodes: 32 }
