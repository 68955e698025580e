"""Reads and writes MCAP and Parquet with libraries that share no code with Reins. Prints JSON."""

import json
import sys
from pathlib import Path

import pyarrow.parquet as pq
import zstandard
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap_ros2.decoder import DecoderFactory
from mcap_ros2.writer import Writer

HEADER = f"\n{'=' * 80}\nMSG: std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id"
JOINT_STATE = "std_msgs/Header header\nstring[] name\nfloat64[] position\nfloat64[] velocity\nfloat64[] effort"
IMAGE = "std_msgs/Header header\nstring format\nuint8[] data"


def plain(value):
    if hasattr(value, "__slots__"):
        return {name: plain(getattr(value, name)) for name in value.__slots__}
    return value.hex() if isinstance(value, bytes) else value


def read_recording(path):
    with open(path, "rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        topics = {}
        for _, channel, _, message in reader.iter_decoded_messages():
            topics.setdefault(channel.topic, []).append(plain(message))
        metadata = {record.name: record.metadata for record in reader.iter_metadata()}
        count = reader.get_summary().statistics.message_count
        return {"profile": reader.get_header().profile, "topics": topics, "metadata": metadata, "count": count}


def read_table(path):
    table = pq.read_table(path)
    return {"rows": table.to_pylist(), "types": {field.name: str(field.type) for field in table.schema}}


def write_bag(path, compression, picture):
    with (
        open(path, "wb") as file,
        Writer(file, 4096, getattr(CompressionType, compression, CompressionType.NONE)) as bag,
    ):
        states = bag.register_msgdef("sensor_msgs/msg/JointState", JOINT_STATE + HEADER)
        images = bag.register_msgdef("sensor_msgs/msg/CompressedImage", IMAGE + HEADER)
        for tick in range(200):
            nanos = 1_800_000_000 * 10**9 + tick * 10**7
            state = {"name": ["elbow", "épaule"], "position": [tick / 7, -1.0], "velocity": [0.5, 0.0]}
            bag.write_message("/joint_states", states, state, nanos)
            if tick % 50 == 0:
                image = {"format": "rgb8; png compressed", "data": bytes.fromhex(picture)}
                bag.write_message("/wrist/image_raw/compressed", images, image, nanos + 10**6)
    if compression == "FILE":
        Path(f"{path}.zstd").write_bytes(zstandard.compress(Path(path).read_bytes()))
        Path(path).unlink()


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
