"""Loads the Stable-Baselines3 model at a path and acts once. Prints when, in Unix ms, and the peak memory in MiB.

If there is no model there, it first saves a 2x256 SAC with 18 observations and 6 actions.
"""

import json
import os
import resource
import sys
import time

import gymnasium
import numpy as np
from stable_baselines3 import SAC


class Arm(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (18,))
    action_space = gymnasium.spaces.Box(-1, 1, (6,))


path = sys.argv[1]
if not os.path.exists(path):
    SAC("MlpPolicy", Arm(), buffer_size=1, device="cpu", seed=0).save(path)
SAC.load(path, device="cpu").predict(np.zeros(18, np.float32), deterministic=True)
print(json.dumps([time.time() * 1000, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
