"""A batch of copies of a Gymnasium environment."""

import json
from typing import Any

import numpy as np
from gymnasium import spaces

from . import rendering
from .errors import InputError, SidecarError
from .loading import make

RUNNING, TERMINATED, TRUNCATED = range(3)
MOST_DIMENSIONS = 100_000


class Environments:
    def __init__(self, request: Any) -> None:
        self._id = request.id
        options = json.loads(request.options_json)
        first = make(request.id, options, request.module_folders)
        self._observation_space, self._action_space = first.observation_space, first.action_space
        is_continuous = isinstance(first.action_space, spaces.Box) and first.action_space.dtype.kind == "f"
        if not (is_continuous or isinstance(first.action_space, spaces.Discrete)):
            raise InputError(
                f'"{self._id}" has the actions {first.action_space}, but Reins needs a Box of floats or a Discrete.'
            )
        if not isinstance(first.observation_space, spaces.Box | spaces.Discrete | spaces.Dict | spaces.Tuple):
            raise InputError(f'"{self._id}" has the observations {first.observation_space}, but Reins needs a Box.')
        if not first.observation_space.is_np_flattenable or spaces.flatdim(first.observation_space) > MOST_DIMENSIONS:
            raise InputError(
                f'The observations of "{self._id}" are not a vector of {MOST_DIMENSIONS} numbers or fewer.'
            )

        self._envs = [first, *(make(request.id, options, request.module_folders) for _ in range(request.copies - 1))]
        self._seeds = [0] * request.copies
        self._action_shape = (-1, *(first.action_space.shape or ()))
        self._repeat = max(1, request.action_repeat)
        self._action_type = first.action_space.dtype
        self._is_flat = isinstance(first.observation_space, spaces.Box) and len(first.observation_space.shape) == 1
        self._observations = np.zeros((request.copies, spaces.flatdim(first.observation_space)), "<f4")
        self._rewards = np.zeros(request.copies, "<f4")
        self._outcomes = bytearray(request.copies)
        self._successes = bytearray(request.copies)
        self._reports_success = False

    def describe(self, spec: Any) -> None:
        _describe_space(self._observation_space, "observation", spec.observation)
        if isinstance(self._action_space, spaces.Discrete):
            _describe_choices(self._action_space, spec.action)
        else:
            _describe_space(self._action_space, "action", spec.action)
        period = getattr(self._envs[0].unwrapped, "dt", None)
        if isinstance(period, int | float | np.floating):
            spec.period_seconds = float(period) * self._repeat
        space = self._observation_space
        has_goals = isinstance(space, spaces.Dict) and {"achieved_goal", "desired_goal"} <= space.keys()
        if isinstance(space, spaces.Dict) and has_goals and self._envs[0].has_wrapper_attr("compute_reward"):
            sizes = [spaces.flatdim(part) for part in space.values()]
            starts = {key: sum(sizes[:index]) for index, key in enumerate(space)}
            spec.goals.size = spaces.flatdim(space["desired_goal"])
            spec.goals.achieved_at, spec.goals.desired_at = starts["achieved_goal"], starts["desired_goal"]

    def reset(self, request: Any, reply: Any) -> None:
        for copy, seed in zip(request.copies, request.seeds, strict=True):
            self._seeds[copy] = seed
            self._begin(copy)
        reply.transition.observations = self._observations.tobytes()

    def step(self, packed_actions: bytes, reply: Any) -> None:
        actions = self._unpack(packed_actions)
        for copy in range(len(self._envs)):
            self._advance(copy, actions[copy])
        transition = reply.transition
        transition.observations = self._observations.tobytes()
        transition.rewards = self._rewards.tobytes()
        transition.outcomes = bytes(self._outcomes)
        if self._reports_success:
            transition.successes = bytes(self._successes)

    def replay(self, request: Any, reply: Any) -> None:
        actions = self._unpack(request.actions)
        for count, action in enumerate(actions, 1):
            self._advance(request.copy, action)
            # Only an environment that is not deterministic ends early, and it must still be able to go on.
            if self._outcomes[request.copy] != RUNNING and not (request.ends and count == len(actions)):
                self._begin(request.copy)
        reply.transition.observations = self._observations.tobytes()

    def judge(self, request: Any, reply: Any) -> None:
        """A pair at a time, since a user's own `compute_reward` need not take a batch."""
        env: Any = self._envs[0]
        goal = env.observation_space["desired_goal"]
        achieved, desired = (
            np.frombuffer(packed, "<f4").astype(goal.dtype).reshape(-1, *goal.shape)
            for packed in (request.achieved, request.desired)
        )
        reward = env.get_wrapper_attr("compute_reward")
        ends = env.get_wrapper_attr("compute_terminated") if env.has_wrapper_attr("compute_terminated") else None
        pairs = list(zip(achieved, desired, strict=True))
        outcomes = bytes(TERMINATED if ends and ends(*pair, {}) else RUNNING for pair in pairs)
        # A repeated action earns each of its steps' rewards, so a relabelled one must be on that scale too.
        steps = [1 if outcome == TERMINATED else self._repeat for outcome in outcomes]
        rewards = [reward(*pair, {}) * count for pair, count in zip(pairs, steps, strict=True)]
        reply.transition.rewards = np.array(rewards, "<f4").tobytes()
        reply.transition.outcomes = outcomes

    def render(self, copy: int, reply: Any) -> None:
        env = self._envs[copy]
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise InputError(f'"{self._id}" cannot be drawn: its metadata["render_modes"] lacks "rgb_array".')
        if hasattr(env.unwrapped, "mujoco_renderer"):
            rendering.prepare(getattr(env.unwrapped, "model", None))
        env.unwrapped.render_mode = "rgb_array"
        rendering.pack(env.render(), reply.frame)

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _unpack(self, actions: bytes) -> Any:
        # `astype` makes a copy, which the environment may keep or change.
        return np.frombuffer(actions, "<f4").astype(self._action_type).reshape(self._action_shape)

    def _begin(self, copy: int) -> None:
        observation, _ = self._envs[copy].reset(seed=self._seeds[copy])
        row: Any = spaces.flatten(self._observation_space, observation)
        if row.size != self._observations.shape[1]:
            raise SidecarError(f'"{self._id}" gave {row.size} numbers for the space {self._observation_space}.')
        self._observations[copy] = row

    def _advance(self, copy: int, action: Any) -> None:
        observation, reward, terminated, truncated, info = self._envs[copy].step(action)
        for _ in range(self._repeat - 1):
            if terminated or truncated:
                break
            observation, later, terminated, truncated, info = self._envs[copy].step(action)
            reward = float(reward) + float(later)
        self._observations[copy] = (
            observation if self._is_flat else spaces.flatten(self._observation_space, observation)
        )
        self._rewards[copy : copy + 1] = reward
        self._outcomes[copy] = TERMINATED if terminated else TRUNCATED if truncated else RUNNING
        # Gymnasium-Robotics' mazes use the shorter name.
        success = info.get("is_success", info.get("success"))
        if self._reports_success or success is not None:
            self._reports_success = True
            self._successes[copy] = bool(success)


def _describe_space(space: spaces.Space[Any], name: str, message: Any) -> None:
    flat: Any = spaces.flatten_space(space)
    message.names.extend(_names(space, name, prefix=""))
    message.units.extend([""] * flat.low.size)
    message.low.extend(flat.low.tolist())
    message.high.extend(flat.high.tolist())


def _describe_choices(space: spaces.Discrete[Any], message: Any) -> None:
    message.names.append("action")
    message.units.append("")
    message.low.append(int(space.start))
    message.high.append(int(space.start + space.n - 1))
    message.choices = int(space.n)


def _names(space: spaces.Space[Any], name: str, prefix: str) -> list[str]:
    """In the order of `spaces.flatten`: "observation[0]" for a Box, "goal[0]" or "arm.angle[0]" for a Dict."""
    if isinstance(space, spaces.Dict):
        return [leaf for key, part in space.items() for leaf in _names(part, f"{prefix}{key}", f"{prefix}{key}.")]
    if isinstance(space, spaces.Tuple):
        return [leaf for key, part in enumerate(space) for leaf in _names(part, f"{name}.{key}", f"{name}.{key}.")]
    return [f"{name}[{index}]" for index in range(spaces.flatdim(space))]
