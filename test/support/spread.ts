import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The size and CRC of each array in a run's checkpoint: networks, optimisers, replay and the simulator's state. */
export function checkpointArrays(run) {
  const bytes = readFileSync(join(run, "checkpoint.bin"));
  return JSON.parse(bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8), -8).toString()).arrays;
}

/**
 * A quick experiment with a user's own environment. If the folder has a file "hold", each process notes its id in
 * "held" on its 60th step, and waits for "release".
 */
export function driftExperiment(folder) {
  const source = `
import os, pathlib, time, gymnasium
class Drift(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))
    def __init__(self, folder, pull=0.2):
        self.folder, self.pull, self.count = pathlib.Path(folder), pull, 0
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-1, 1, 1)
        return self.x, {}
    def step(self, action):
        self.count += 1
        if self.count == 60 and (self.folder / "hold").exists() and not (self.folder / "release").exists():
            with open(self.folder / "held", "a") as held:
                print(os.getpid(), file=held)
            while not (self.folder / "release").exists():
                time.sleep(0.01)
        self.x = self.x + self.pull * action + self.np_random.normal(0, 0.01)
        return self.x, -abs(self.x[0]), abs(self.x[0]) > 1, False, {"is_success": abs(self.x[0]) < 0.2}
`;
  const experiment = {
    env: "drift:Drift",
    envOptions: { folder, max_episode_steps: 25 },
    steps: 600,
    copies: 4,
    threads: 1,
    sac: { hidden: [16], batchSize: 16, randomSteps: 100, replayCapacity: 1000 },
    evaluation: { episodes: 0 },
  };
  writeFileSync(join(folder, "drift.py"), source);
  writeFileSync(join(folder, "drift.yaml"), JSON.stringify(experiment));
  return join(folder, "drift.yaml");
}
