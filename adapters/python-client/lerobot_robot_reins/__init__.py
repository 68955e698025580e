"""LeRobot's `--robot.type=reins`: a robot behind the gate of `reins serve --robot FILE`."""

from dataclasses import dataclass
from typing import Any

from lerobot.robots import Robot, RobotConfig
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError
from reins_client import Joints
from reins_client.link import DEFAULT_ADDRESS


@RobotConfig.register_subclass("reins")
@dataclass
class ReinsRobotConfig(RobotConfig):
    # LeRobot logs and saves this, so the token comes from REINS_TOKEN.
    address: str = DEFAULT_ADDRESS


class ReinsRobot(Robot):
    config_class = ReinsRobotConfig
    name = "reins"

    def __init__(self, config: ReinsRobotConfig) -> None:
        self._joints: Joints | None = None
        super().__init__(config)
        self.config = config
        # LeRobot asks for the features before it connects.
        self._layout = Joints(config.address)
        self._layout.close()
        self.robot_type = self._layout.robot_type
        self.cameras = self._layout.camera_shapes
        self.supports_position_hold = all(name.endswith(".pos") for name in self._layout.action_names)

    @property
    def observation_features(self) -> dict[str, Any]:
        return {**dict.fromkeys(self._layout.state_names, float), **self.cameras}

    @property
    def action_features(self) -> dict[str, type]:
        return dict.fromkeys(self._layout.action_names, float)

    @property
    def is_connected(self) -> bool:
        return self._joints is not None

    @property
    def is_calibrated(self) -> bool:
        return True

    @property
    def joints(self) -> Joints:
        """The connection, which also has `stop` and `rearm`."""
        if self._joints is None:
            raise DeviceNotConnectedError(f"{self} is not connected.")
        return self._joints

    def connect(self, calibrate: bool = True) -> None:
        if self._joints is not None:
            raise DeviceAlreadyConnectedError(f"{self} is already connected.")
        self._joints = Joints(self.config.address)

    def calibrate(self) -> None:
        """`reins calibrate` does this, on the serving side."""

    def configure(self) -> None:
        """The robot file does this, on the serving side."""

    def get_observation(self) -> dict[str, Any]:
        return self.joints.observe()

    def send_action(self, action: dict[str, float]) -> dict[str, float]:
        return self.joints.send(action)

    def disconnect(self) -> None:
        self.joints.close()
        self._joints = None
