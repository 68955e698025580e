"""A client for `reins serve`."""

from .environment import ReinsEnv
from .joints import Joints
from .link import ReinsError

__all__ = ["Joints", "ReinsEnv", "ReinsError"]
