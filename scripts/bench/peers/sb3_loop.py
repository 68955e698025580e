"""The body of a hand-written control loop: build the observation, predict with a 2x256 SAC actor, limit the command."""

import gymnasium
import numpy as np
import torch
from stable_baselines3 import SAC
from turns import settings, take_turns

joints = settings["joints"]


class Robot(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (settings["observations"],), np.float32)
    action_space = gymnasium.spaces.Box(-1, 1, (joints,), np.float32)


# A second thread only slows a batch of one.
torch.set_num_threads(1)
model = SAC("MlpPolicy", Robot(), buffer_size=1, device="cpu", seed=0)
position, velocity, command = np.zeros((3, joints), np.float32)


def tick() -> int:
    action, _ = model.predict(np.concatenate([position, velocity, command - position]), deterministic=True)
    np.clip(command + 0.002 * action, -1.5, 1.5, out=command)
    position[:] = command
    return 1


take_turns(tick)
