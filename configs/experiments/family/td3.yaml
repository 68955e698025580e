env: Pendulum-v1
steps: 30_000
evaluation: { every: 2500, episodes: 10 }
algorithm: td3
copies: 5
td3: { hidden: [64, 64], batchSize: 128, learningRate: 1e-3, randomSteps: 1000, targetAveraging: 0.01 }
