# Picking an object up is rarely found by chance, so expect this to need most of its steps.
env: gymnasium_robotics:FetchPickAndPlace-v4
steps: 1_500_000
sac:
  {
    hidden: [256, 256, 256],
    batchSize: 512,
    discount: 0.97,
    nStep: 1,
    noiseCorrelation: 0.7,
    replayCapacity: 5_000_000,
  }
evaluation: { every: 50_000, episodes: 50 }
