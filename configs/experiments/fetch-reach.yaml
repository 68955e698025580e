# A sparse goal task from Gymnasium-Robotics, which Reins installs on first use. Hindsight replay is on by default.
env: gymnasium_robotics:FetchReach-v4
steps: 20_000
sac: { hidden: [64, 64], discount: 0.95, randomSteps: 1000, updatesPerStep: 1 }
evaluation: { every: 5000, episodes: 100 }
