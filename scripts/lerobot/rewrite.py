"""Writes the frames of a dataset again with LeRobot's writer, and prints the seconds that the writing alone took."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow.parquet as pq
from lerobot.datasets.lerobot_dataset import LeRobotDataset


def read(root: Path) -> tuple[int, dict[str, Any], list[dict[str, Any]]]:
    info = json.loads((root / "meta/info.json").read_text())
    features = {
        key: {"dtype": feature["dtype"], "shape": tuple(feature["shape"]), "names": feature["names"]}
        for key, feature in info["features"].items()
        if key != "timestamp" and not key.endswith("index")
    }
    table = pq.read_table(root / "data/chunk-000/file-000.parquet")
    columns = {}
    for key, feature in features.items():
        if feature["dtype"] == "video":
            with av.open(root / f"videos/{key}/chunk-000/file-000.mp4") as video:
                columns[key] = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        else:
            columns[key] = np.array(table[key].to_pylist(), feature["dtype"]).reshape(len(table), -1)
    return info["fps"], features, [{key: columns[key][row] for key in features} for row in range(len(table))]


def seconds_to_write(root: Path, **options: Any) -> float:
    fps, features, frames = read(root)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        dataset = LeRobotDataset.create("local/bench", fps, features, root=Path(folder) / "out", **options)
        for frame in frames:
            dataset.add_frame({**frame, "task": "Wave"})
            if frame["next.done"][0]:
                dataset.save_episode()
        dataset.finalize()
        return time.perf_counter() - start


if __name__ == "__main__":
    states, video = map(Path, sys.argv[1:])
    # Its fastest way with video skips the PNG files. The long queue keeps it from dropping frames.
    streaming = seconds_to_write(video, streaming_encoding=True, encoder_queue_maxsize=1000)
    print(json.dumps([seconds_to_write(states), streaming]))
