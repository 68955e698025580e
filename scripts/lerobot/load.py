"""Opens a dataset with LeRobot's loader, trains ACT on it for two steps, and prints what the loader returned."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from lerobot import __version__
from lerobot.datasets.dataset_tools import delete_episodes
from lerobot.datasets.lerobot_dataset import LeRobotDataset

root = sys.argv[1]
dataset = LeRobotDataset("local/export", root=root)


def plain(key: str, value: Any) -> Any:
    if key in dataset.meta.camera_keys:
        return (255 * value.mean(dim=(1, 2))).tolist()
    return value.tolist() if hasattr(value, "tolist") else value


frames = [{key: plain(key, value) for key, value in dataset[index].items()} for index in range(len(dataset))]
edited = delete_episodes(dataset, [1], output_dir=Path(f"{root}-edited"), repo_id="local/edited")

flags = {
    "dataset.repo_id": "local/export",
    "dataset.root": root,
    "policy.type": "act",
    "policy.device": "cpu",
    "policy.push_to_hub": "false",
    "policy.pretrained_backbone_weights": "null",
    "policy.dim_model": 32,
    "policy.dim_feedforward": 32,
    "policy.chunk_size": 4,
    "policy.n_action_steps": 4,
    "output_dir": f"{root}-training",
    "steps": 2,
    "log_freq": 1,
    "batch_size": 4,
    "num_workers": 0,
    "save_checkpoint": "false",
}
command = [sys.executable, "-m", "lerobot.scripts.lerobot_train", *(f"--{key}={flags[key]}" for key in flags)]
training = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
if training.returncode != 0:
    sys.exit(training.stdout)

found = {"version": __version__, "frames": frames, "training": training.stdout, "episodesLeft": edited.num_episodes}
print(json.dumps({**found, "names": dataset.features["action"]["names"]}))
