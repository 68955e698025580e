# A stroke pays only hundreds of steps later. At a discount of 0.99 the return stays near 45.
env: Swimmer-v5
steps: 10_000_000
sac: { discount: 0.999, nStep: 10, updatesPerStep: 0.25, noiseCorrelation: 0.7, randomSteps: 10_000 }
evaluation: { every: 25_000, episodes: 5 }
