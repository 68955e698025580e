"""From an id to a Gymnasium environment."""

import functools
import importlib
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any, cast

import gymnasium
from gymnasium.envs.registration import EnvCreator, EnvSpec

from .errors import InputError

Env = gymnasium.Env[Any, Any]


def make(env_id: str, options: dict[str, Any], module_folders: Iterable[str]) -> Env:
    """`env_id` is a registered id, `module:Id-v0` where the module registers it, or `module:Class`."""
    module_name, _, name = env_id.rpartition(":")
    target: str | EnvSpec = name
    if module_name:
        found = getattr(_import(module_name, list(module_folders)), name, None)
        if isinstance(found, type) and issubclass(found, gymnasium.Env):
            target = EnvSpec("Custom-v0", entry_point=cast(EnvCreator, found), order_enforce=False)
        elif found is not None:
            # An id can come from a downloaded policy, so it must not be a way to call any function.
            raise InputError(f'"{env_id}" is not a subclass of gymnasium.Env.')
    with suppress(ImportError):
        # Left alone, MuJoCo would repeat each warning for every copy, and log it to a file in the working folder.
        importlib.import_module("mujoco").set_mju_user_warning(_warn_once)
    try:
        return gymnasium.make(target, **{"disable_env_checker": True, **options})
    except gymnasium.error.DependencyNotInstalled as error:
        raise InputError(
            f'Cannot open "{env_id}": {error}\nInstall it in your own Python, and pass --python.'
        ) from None
    except gymnasium.error.Error as error:
        raise InputError(f'Cannot open "{env_id}": {error}') from None
    except TypeError as error:
        unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
        if unknown and unknown[1] in options:
            raise InputError(f'"{env_id}" has no option "{unknown[1]}".') from None
        raise


@functools.cache
def _warn_once(text: str) -> None:
    # Gymnasium's own models use this deprecated attribute, which the user can do nothing about.
    if "settotalmass" not in text:
        print(f"MuJoCo: {text}", file=sys.stderr)


def _import(name: str, folders: list[str]) -> ModuleType:
    if not all(part.isidentifier() and part != "__main__" for part in name.split(".")):
        raise InputError(f'"{name}" is not a module name. For the class Env in envs/arm.py, write envs.arm:Env.')
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(f'Found no module "{name}" in {", ".join(folders)} or {sys.executable}.') from None
