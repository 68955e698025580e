"""Textbook SAC in SBX or Stable-Baselines3, in its steady state: after the random steps and after compiling."""

import importlib
import os

import gymnasium
import torch
from stable_baselines3.common.logger import Logger
from turns import rate_of, settings, take_turns

RANDOM_STEPS = 5000
STEPS_A_CALL = 50

model = importlib.import_module(settings["library"]).SAC(
    "MlpPolicy",
    gymnasium.make(settings["id"], disable_env_checker=True),
    learning_starts=RANDOM_STEPS,
    buffer_size=100_000,
    batch_size=256,
    policy_kwargs={"net_arch": [256, 256]},
    device="cpu",
    seed=0,
)
model.set_logger(Logger(None, []))
model.learn(RANDOM_STEPS + STEPS_A_CALL)


def learn() -> int:
    model.learn(STEPS_A_CALL, reset_num_timesteps=False, log_interval=None)
    return STEPS_A_CALL


def rate_with(threads: int) -> float:
    torch.set_num_threads(threads)
    return rate_of(learn, 1)


# Both libraries use PyTorch, and which thread count is quicker depends on the library and the machine.
torch.set_num_threads(max({1, torch.get_num_threads(), os.cpu_count() or 1}, key=rate_with))
take_turns(learn)
