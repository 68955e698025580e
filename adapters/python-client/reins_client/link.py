"""One connection to `reins serve`."""

import io
import os
import warnings
import weakref
from contextlib import ExitStack
from threading import Lock
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from numpy.typing import NDArray
from PIL import Image
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect
from websockets.typing import Subprotocol

DEFAULT_ADDRESS = "ws://127.0.0.1:7790"
MOST_REPLY_BYTES = 256 * 2**20


class ReinsError(RuntimeError):
    """The server refused a call, the robot is stopped, or the link is lost."""


class Link:
    """The library answers the server's pings on its own thread, so a slow caller is not taken for a lost one."""

    def __init__(self, address: str, token: str | None, *, copies: int = 0, pictures: bool = False) -> None:
        self._address = address
        self._token = (token or os.environ.get("REINS_TOKEN", "")).strip()
        if not self._token:
            raise ReinsError(f"Set REINS_TOKEN to the token of {address}.")
        opened = ExitStack()
        try:
            self._socket = opened.enter_context(
                connect(
                    address,
                    subprotocols=[Subprotocol("reins.v1")],
                    additional_headers={"Authorization": f"Bearer {self._token}"},
                    compression=None,
                    proxy=None,
                    max_size=MOST_REPLY_BYTES,
                    ping_interval=2,
                    ping_timeout=10,
                )
            )
        except (OSError, WebSocketException) as error:
            is_refused = isinstance(error, InvalidStatus) and error.response.status_code == 401
            reason = "it refused the token. Set REINS_TOKEN to the server's" if is_refused else error
            raise ReinsError(f"No link to {address}: {reason}.") from error
        # A program that ends without closing still says goodbye, which leaves the robot holding and not stopped.
        self.close = weakref.finalize(self, opened.close)
        self._turn = Lock()
        self._is_owed_reply = False
        schema = descriptor_pb2.FileDescriptorSet.FromString(self._exchange(b""))
        classes = message_factory.GetMessages(schema.file)
        self._request, self._reply = classes["reins.v1.Request"], classes["reins.v1.Reply"]
        reply = self.call(open={"copies": copies, "pictures": pictures})
        self.spec: Any = reply.environment
        self.camera_shapes = {name: picture.shape for name, picture in pictures_of(reply).items()}

    def call(self, **request: Any) -> Any:
        reply: Any = self._reply.FromString(self._exchange(self._request(**request).SerializeToString()))
        if reply.HasField("failure"):
            raise ReinsError(reply.failure.message)
        return reply

    def stop(self) -> None:
        """On a connection of its own, so that it need not wait for a call in flight."""
        other = Link(self._address, self._token)
        try:
            other.call(stop=True)
        finally:
            other.close()

    def warn_if_unarmed(self) -> None:
        if self.spec.served.rehearses:
            warnings.warn(f"{self._address} was started without --arm, so the robot will not move.", stacklevel=3)

    def _exchange(self, message: bytes) -> bytes:
        try:
            with self._turn:
                # Ctrl-C can cut a call short, and its reply must not pass for this one's.
                if self._is_owed_reply:
                    self._socket.recv()
                self._socket.send(message)
                self._is_owed_reply = True
                reply = self._socket.recv(decode=False)
                self._is_owed_reply = False
                return reply
        except WebSocketException as error:
            raise ReinsError(f"No link to {self._address}: {error}.") from error


def floats_of(packed: bytes) -> NDArray[np.float32]:
    return np.frombuffer(packed, "<f4").astype(np.float32)


def pictures_of(reply: Any) -> dict[str, NDArray[np.uint8]]:
    """Each camera's picture, as height by width by RGB."""
    return {
        picture.camera: np.array(Image.open(io.BytesIO(picture.data), formats=["JPEG", "PNG"]).convert("RGB"))
        for picture in reply.pictures
    }
