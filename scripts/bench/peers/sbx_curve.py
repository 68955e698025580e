"""SBX's learning curve, as lines of JSON. Its seconds leave out start-up and evaluation, but not compiling."""

import json
import time

from sbx import SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize, sync_envs_normalization
from turns import answers, settings

EPISODES = 5

training = make_vec_env(settings["id"], settings.get("copies", 1), seed=settings["seed"])
judging = make_vec_env(settings["id"], EPISODES, seed=1000)
if settings.get("normalizeObservations"):
    training = VecNormalize(training, norm_reward=False)
    judging = VecNormalize(judging, training=False, norm_reward=False)

model = SAC("MlpPolicy", training, seed=settings["seed"], **settings.get("arguments", {}))
model.set_logger(Logger(None, []))

seconds = 0.0
while model.num_timesteps < settings["steps"]:
    start = time.perf_counter()
    model.learn(settings["every"], reset_num_timesteps=False, log_interval=None)
    seconds += time.perf_counter() - start
    sync_envs_normalization(training, judging)
    score, _ = evaluate_policy(model, judging, EPISODES)
    print(json.dumps({"steps": model.num_timesteps, "seconds": seconds, "return": float(score)}), file=answers)
