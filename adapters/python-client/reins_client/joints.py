"""A robot that is served with no task, in the names and units of its LeRobot datasets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .link import DEFAULT_ADDRESS, Link, ReinsError, floats_of, pictures_of


class Joints:
    """Neither call waits for a tick, so the caller keeps its own rate. Nothing moves before the first `send`."""

    def __init__(self, address: str = DEFAULT_ADDRESS, *, token: str | None = None) -> None:
        self._link = link = Link(address, token, pictures=True)
        if not link.spec.served.HasField("lerobot"):
            raise ReinsError(f"{address} serves {link.spec.served.name}. Serve a robot alone: reins serve --robot FILE")
        link.warn_if_unarmed()
        layout = link.spec.served.lerobot
        self._state, self._action = layout.state, layout.action
        self._positions: dict[str, float] = {}
        self.robot_type: str = layout.robot_type
        self.state_names: list[str] = [value.name for value in layout.state]
        self.action_names: list[str] = [value.name for value in layout.action]
        self.camera_shapes = link.camera_shapes

    def observe(self) -> dict[str, Any]:
        """The newest measurements and pictures, by name."""
        reply = self._link.call(observe=True)
        if reply.transition.fault:
            raise ReinsError(f"The robot is stopped: {reply.transition.fault}\nCall rearm when it is safe.")
        measured = floats_of(reply.transition.observations).tolist()
        state = {value.name: (measured[value.index] - value.zero) / value.step for value in self._state}
        return {**state, **pictures_of(reply)}

    def send(self, action: Mapping[str, float]) -> dict[str, float]:
        """Returns the targets, held to the joints' ranges. A position left out is kept, and a speed or effort is 0."""
        if unknown := [name for name in action if name not in self.action_names]:
            raise ValueError(f"There is no action {unknown[0]!r}. Expected {', '.join(self.action_names)}.")
        positions = [name for name in self.action_names if name.endswith(".pos")]
        wanted = {**self._positions, **action}
        if any(name not in wanted for name in positions):
            measured = self.observe()
            wanted = {name: measured[name] for name in positions} | wanted
        targets = np.zeros(len(self._action))
        for value in self._action:
            targets[value.index] = value.zero + value.step * float(wanted.get(value.name, 0))
        self._positions = {}
        self._link.call(aim=targets.astype("<f4").tobytes())
        self._positions = {name: wanted[name] for name in positions}
        held = np.clip(targets, self._link.spec.action.low, self._link.spec.action.high).tolist()
        return {value.name: (held[value.index] - value.zero) / value.step for value in self._action}

    def stop(self) -> None:
        """Latches a stop. Any thread may call it, at any time."""
        self._link.stop()

    def rearm(self) -> None:
        """Clears a stop, and forgets the targets from before it."""
        self._positions = {}
        self._link.call(rearm=True)

    def close(self) -> None:
        self._link.close()
