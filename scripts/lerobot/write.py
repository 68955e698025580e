"""Writes a small dataset of an SO arm with LeRobot's own writer, and prints what it was given."""

import inspect
import json
import sys

import numpy as np
from lerobot import __version__
from lerobot.datasets.lerobot_dataset import LeRobotDataset

joints = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
vector = {"dtype": "float32", "shape": (6,), "names": [f"{joint}.pos" for joint in joints]}
picture = {"shape": (64, 96, 3), "names": ["height", "width", "channels"]}
features = {
    "observation.state": vector,
    "action": vector,
    "observation.images.top": {"dtype": "video", **picture},
    "observation.images.wrist": {"dtype": "image", **picture},
}
dataset = LeRobotDataset.create("local/written", 30, features, root=sys.argv[1], robot_type="so101_follower")
random = np.random.default_rng(0)
episodes = []
for episode, task in enumerate(["Pick it up", "Pose ça là", "Pick it up"]):
    state, action = random.uniform(0, 90, (2, 7 + episode, 6)).astype(np.float32)
    colours = [[30 + 20 * episode, 30 + 20 * frame, 128] for frame in range(len(state))]
    for frame, colour in enumerate(colours):
        image = np.full(picture["shape"], colour, np.uint8)
        values = dict(zip(features, [state[frame], action[frame], image, image], strict=True))
        # Releases that write v2.1 take the task apart from the frame.
        if "task" in inspect.signature(dataset.add_frame).parameters:
            dataset.add_frame(values, task)
        else:
            dataset.add_frame({**values, "task": task})
    dataset.save_episode()
    episodes.append({"task": task, "state": state.tolist(), "action": action.tolist(), "colours": colours})
if hasattr(dataset, "finalize"):
    dataset.finalize()
print(json.dumps({"version": __version__, "episodes": episodes}))
