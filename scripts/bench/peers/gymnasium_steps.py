"""Steps copies of an environment in process, in a bare loop with no checker."""

import gymnasium
import numpy as np
from turns import settings, take_turns

envs = [gymnasium.make(settings["id"], disable_env_checker=True) for _ in range(settings["copies"])]
for seed, env in enumerate(envs):
    env.reset(seed=seed)
actions = np.random.default_rng(0).uniform(-1, 1, (100, len(envs), *envs[0].action_space.shape)).astype(np.float32)


def step_all() -> int:
    for rows in actions:
        for env, action in zip(envs, rows, strict=True):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
    return len(actions) * len(envs)


take_turns(step_all)
