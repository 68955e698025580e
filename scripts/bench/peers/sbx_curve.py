"""SBX's learning curve, as lines of JSON. Its seconds leave out start-up and evaluation."""

import json
import time

from sbx import SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize, sync_envs_normalization
from turns import answers, settings

EPISODES = 5

training = make_vec_env(settings["id"], settings.get("copies", 1), seed=0)
judging = make_vec_env(settings["id"], EPISODES, seed=1000)
if settings.get("normalizeObservations") or settings.get("normalizeRewards"):
    scaled = {"norm_obs": settings["normalizeObservations"], "norm_reward": settings["normalizeRewards"]}
    training = VecNormalize(training, **scaled)
    judging = VecNormalize(judging, training=False, **scaled | {"norm_reward": False})

arguments = settings.get("arguments", {})
if "entropyPerDimension" in settings:
    arguments["target_entropy"] = settings["entropyPerDimension"] * training.action_space.shape[0]
model = SAC("MlpPolicy", training, seed=0, **arguments)
model.set_logger(Logger(None, []))

seconds = 0.0
while model.num_timesteps < settings["steps"]:
    start = time.perf_counter()
    model.learn(settings["every"], reset_num_timesteps=False, log_interval=None)
    seconds += time.perf_counter() - start
    point = {"steps": model.num_timesteps, "seconds": seconds}
    if settings.get("evaluates", True):
        sync_envs_normalization(training, judging)
        point["return"] = float(evaluate_policy(model, judging, EPISODES)[0])
    print(json.dumps(point), file=answers)
