"""One deterministic action from Stable-Baselines3's 2x256 SAC actor."""

import torch
from stable_baselines3 import SAC
from turns import settings, take_turns

# A second thread only slows a batch of one.
torch.set_num_threads(1)
model = SAC("MlpPolicy", settings["id"], buffer_size=1, device="cpu", seed=0)
observation = model.observation_space.sample().astype("float32")


def predict() -> int:
    model.predict(observation, deterministic=True)
    return 1


take_turns(predict)
