"""What is served, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from .link import DEFAULT_ADDRESS, Link, floats_of, pictures_of

RUNNING, TERMINATED = 0, 1
SEEDS = 2**32


def _space(space: Any) -> spaces.Space[Any]:
    if space.choices:
        return spaces.Discrete(space.choices, start=int(space.low[0]))
    return spaces.Box(np.array(space.low, np.float32), np.array(space.high, np.float32))


class ReinsEnv(gymnasium.Env[Any, NDArray[np.float32]]):
    """With `cameras=True`, an observation is `{"state": vector, "pixels": {camera: picture}}`."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        cameras: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self._link = link = Link(address, token, copies=1, pictures=cameras)
        link.warn_if_unarmed()
        served = link.spec.served
        self._has_cameras = cameras
        self.metadata = {"render_modes": [] if served.real_time else ["rgb_array"]}
        if link.spec.period_seconds:
            self.metadata["render_fps"] = 1 / link.spec.period_seconds
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"{served.name} cannot be rendered as {render_mode!r}.")
        if cameras and not link.camera_shapes:
            raise ValueError(f"{served.name} has no cameras. List them in the robot file, and serve it with --robot.")
        self.render_mode = render_mode
        self.observation_names: list[str] = list(link.spec.observation.names)
        self.action_names: list[str] = list(link.spec.action.names)
        self.action_space = _space(link.spec.action)
        self.observation_space = _space(link.spec.observation)
        if cameras:
            pixels = spaces.Dict(
                {name: spaces.Box(0, 255, shape, np.uint8) for name, shape in link.camera_shapes.items()}
            )
            self.observation_space = spaces.Dict({"state": self.observation_space, "pixels": pixels})

        # Wrappers and loggers print and save a spec's arguments, so the token is kept out of them.
        def reopen(**options: Any) -> ReinsEnv:
            return ReinsEnv(**{"token": token, **options})

        arguments = {"address": address, "cameras": cameras}
        self.spec = EnvSpec("Reins-v0", reopen, nondeterministic=served.real_time, kwargs=arguments)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        episode_seed = int(self.np_random.integers(SEEDS) if seed is None else seed % SEEDS)
        return self._observation(self._link.call(reset={"copies": [0], "seeds": [episode_seed]})), {}

    def step(self, action: NDArray[np.float32]) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """A stop truncates the episode, with the reason in `info["fault"]`."""
        reply = self._link.call(step=np.asarray(action, "<f4").tobytes())
        step = reply.transition
        outcome = step.outcomes[0]
        info: dict[str, Any] = {"is_success": bool(step.successes[0])} if step.successes else {}
        truncated = outcome not in (RUNNING, TERMINATED)
        if step.fault:
            info["fault"] = step.fault
        return self._observation(reply), float(floats_of(step.rewards)[0]), outcome == TERMINATED, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        frame = self._link.call(render=0).frame
        return np.frombuffer(frame.rgb, np.uint8).reshape(frame.height, frame.width, 3).copy()

    def stop(self) -> None:
        """Latches a stop. Any thread may call it, at any time."""
        self._link.stop()

    def rearm(self) -> None:
        """Clears a stop, which `reset` never does."""
        self._link.call(rearm=True)

    def close(self) -> None:
        self._link.close()

    def _observation(self, reply: Any) -> Any:
        state = floats_of(reply.transition.observations)
        return {"state": state, "pixels": pictures_of(reply)} if self._has_cameras else state
