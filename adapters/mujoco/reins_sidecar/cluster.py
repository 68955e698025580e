"""Starts sidecars and commands on the nodes of a Ray cluster."""

import base64
import logging
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray

from .errors import InputError, SidecarError
from .server import Server, message_types
from .websocket import accept

START_SECONDS = 120
CLOSE_SECONDS = 1
KEPT_OUTPUT_BYTES = 8192

# By token: the actor, and its call of `serve`.
_sidecars: dict[str, tuple[Any, Any]] = {}


class Sidecar:
    """Lives on a node, as an actor."""

    def listen(self) -> tuple[str, int]:
        address = ray.util.get_node_ip_address()
        self._listener = socket.create_server((address, 0))
        return address, self._listener.getsockname()[1]

    def serve(self, token: str, descriptor: str) -> None:
        with self._listener:
            client = accept(self._listener, token.encode())
        Server(client, *message_types(base64.b64decode(descriptor))).serve()


def join(address: str, env_id: str, module_folders: list[str]) -> int:
    """Returns the number of free CPUs."""
    modules = [Path(__file__).parent, *_own_module(env_id, module_folders)]
    try:
        ray.init(address, runtime_env={"py_modules": list(map(str, modules))}, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None
    return int(ray.available_resources().get("CPU", 0))


def start_sidecar(token: str, descriptor: str, cpus: int, tries: int = 4) -> Any:
    actor = ray.remote(Sidecar).options(num_cpus=cpus, scheduling_strategy="SPREAD").remote()
    try:
        place = ray.get(actor.listen.remote(), timeout=START_SECONDS)
    except ray.exceptions.RayError as error:
        ray.kill(actor)
        # Ray goes on choosing a dead node until it has missed enough heartbeats.
        if isinstance(error, ray.exceptions.RayActorError) and tries > 1:
            return start_sidecar(token, descriptor, cpus, tries - 1)
        raise SidecarError(f"Ray could not start a simulator: {error}") from None
    _sidecars[token] = actor, actor.serve.remote(token, descriptor)
    return place


def stop_sidecar(token: str) -> None:
    actor, serving = _sidecars.pop(token)
    ray.wait([serving], timeout=CLOSE_SECONDS)
    ray.kill(actor)


def run(command: list[str], line: str, folder: str) -> Any:
    try:
        return ray.get(ray.remote(_run_here).options(num_cpus=1).remote(command, line, folder))
    except ray.exceptions.RayTaskError as error:
        raise InputError(str(error.cause)) from None
    except ray.exceptions.RayError as error:
        return {"status": 1, "output": str(error)}


def _run_here(command: list[str], line: str, folder: str) -> dict[str, Any]:
    for path in (*command, folder):
        if not Path(path).exists():
            raise InputError(
                f"The Ray node {ray.util.get_node_ip_address()} has no {path}. "
                "Each node needs Node, Reins and the sweep's folder at the same paths as here."
            )
    # Its input stays open while this worker lives, which is how the command can tell when to end.
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(f"{line}\n".encode())
        output = child.stdout.read()[-KEPT_OUTPUT_BYTES:]
        return {"status": child.wait(), "output": output.decode(errors="replace")}


def _own_module(env_id: str, folders: list[str]) -> list[Path]:
    """The user's file or package that the id names, if there is one."""
    name = env_id.rpartition(":")[0].partition(".")[0]
    paths = (Path(folder, entry) for folder in folders for entry in (f"{name}.py", name))
    return [path for path in paths if name.isidentifier() and path.exists()][:1]
