# Independent noise never rocks the car up the hill. Correlated noise does.
env: MountainCarContinuous-v0
steps: 50_000
sac: { hidden: [64, 64], noiseCorrelation: 0.9, discount: 0.999, nStep: 10, randomSteps: 10_000 }
evaluation: { every: 10_000, episodes: 100 }
