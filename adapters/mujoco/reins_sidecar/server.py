"""Answers the requests of reins.proto for one client.

Standard input brings a line with the token and a line with the protocol's descriptor. The port goes to standard output.
"""

import base64
import gc
import os
import platform
import socket
import sys
import traceback
from collections.abc import Callable
from typing import Any

from .errors import EXIT_BAD_INPUT, InputError, SidecarError
from .lifetime import follow_parent
from .websocket import WebSocket, accept

# Takes a request's argument, and fills in the reply.
Handler = Callable[[Any, Any], None]


def main() -> None:
    token = sys.stdin.buffer.readline().strip()
    descriptor = base64.b64decode(sys.stdin.buffer.readline())
    follow_parent()
    try:
        request_type, reply_type = message_types(descriptor)
    except ImportError:
        print(_missing("protobuf"), file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"\nport {listener.getsockname()[1]}", flush=True)
        os.dup2(2, 1)
        client = accept(listener, token)
    Server(client, request_type, reply_type).serve()
    # Tearing the interpreter down is slow, and OpenGL's bindings complain as it happens.
    os._exit(0)


def message_types(descriptor: bytes) -> tuple[Any, Any]:
    from google.protobuf import descriptor_pb2, message_factory

    types = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(descriptor).file)
    return types["reins.v1.Request"], types["reins.v1.Reply"]


def _missing(module: str) -> str:
    return (
        f'{sys.executable} has no module "{module}". '
        'Give --python an interpreter that has "gymnasium[mujoco]", "protobuf" and whatever your environment imports.'
    )


class Server:
    def __init__(self, client: WebSocket, request_type: Any, reply_type: Any) -> None:
        self._client = client
        self._request_type = request_type
        self._reply_type = reply_type
        self._handlers: dict[str, Handler] = {
            "open_gymnasium": self._open_gymnasium,
            "open_physics": self._open_physics,
        }
        self._close: Callable[[], None] = lambda: None

    def serve(self) -> None:
        while (message := self._client.receive()) is not None:
            reply = self._reply_type()
            try:
                request = self._request_type.FromString(message)
                call = request.WhichOneof("call")
                self._handlers[call](getattr(request, call), reply)
            except SidecarError as error:
                reply.failure.message = str(error)
                reply.failure.bad_input = isinstance(error, InputError)
            except ModuleNotFoundError as error:
                reply.failure.message = f"{_missing(str(error.name))}\n{traceback.format_exc().rstrip()}"
                reply.failure.bad_input = True
            except Exception:
                reply.failure.message = f"The simulator raised an exception.\n{traceback.format_exc().rstrip()}"
            self._client.send(reply.SerializeToString())
        self._close()

    def _open_gymnasium(self, request: Any, reply: Any) -> None:
        from .environments import Environments

        batch = Environments(request)
        batch.describe(reply.environment)
        self._handlers = {name: getattr(batch, name) for name in ("step", "reset", "replay", "render", "judge")}
        self._close = batch.close
        _finish_opening(reply.environment)

    def _open_physics(self, request: Any, reply: Any) -> None:
        from .physics import Physics

        batch = Physics(request)
        batch.describe(reply.physics)
        self._handlers = {name: getattr(batch, name) for name in ("advance", "restart", "change", "restore", "render")}
        _finish_opening(reply.physics)


def _finish_opening(spec: Any) -> None:
    spec.versions.add(name="python", version=platform.python_version())
    for name in ("gymnasium", "mujoco", "numpy"):
        if name in sys.modules:
            spec.versions.add(name=name, version=sys.modules[name].__version__)
    # What is loaded by now lives for the whole run, so the collector need not walk it again.
    gc.freeze()
