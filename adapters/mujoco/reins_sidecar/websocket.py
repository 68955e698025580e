"""The server's end of one WebSocket (RFC 6455), on a blocking socket.

Training pays for every microsecond of a round trip, so there is no event loop, thread or frame parser in between.
"""

import base64
import hashlib
import hmac
import socket
import struct
from contextlib import suppress

SUBPROTOCOL = b"reins.v1"
HANDSHAKE_SECONDS = 2
HEADER_LIMIT_BYTES = 8192
ACCEPT_SALT = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
WHOLE_BINARY_MESSAGE = 0x82
NO_MASK = bytes(4)


class WebSocket:
    def __init__(self, peer: socket.socket) -> None:
        peer.settimeout(None)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._send = peer.sendall
        self._receive = peer.recv

    def receive(self) -> bytes | None:
        """The next message, or None once the client has left. A client sends nothing more until it is answered."""
        data = self._receive(4096)
        try:
            if len(data) < 6:
                data = self._fill(data, 6)
            if data[0] != WHOLE_BINARY_MESSAGE:
                return None
            size, start = data[1] & 127, 6
            if size >= 126:
                start = 8 if size == 126 else 14
                data = self._fill(data, start)
                size = int.from_bytes(data[2 : start - 4], "big")
                data = self._fill(data, start + size)
            elif len(data) < start + size:
                data = self._fill(data, start + size)
        except EOFError:
            return None
        mask = data[start - 4 : start]
        if mask == NO_MASK:
            return data[start:]
        return bytes(byte ^ mask[index % 4] for index, byte in enumerate(data[start:]))

    def send(self, message: bytes) -> None:
        size = len(message)
        if size < 126:
            header = bytes((WHOLE_BINARY_MESSAGE, size))
        elif size < 65536:
            header = struct.pack("!BBH", WHOLE_BINARY_MESSAGE, 126, size)
        else:
            header = struct.pack("!BBQ", WHOLE_BINARY_MESSAGE, 127, size)
        self._send(header + message)

    def _fill(self, data: bytes, size: int) -> bytes:
        parts, missing = [data], size - len(data)
        while missing > 0:
            parts.append(self._receive(missing))
            if not parts[-1]:
                raise EOFError
            missing -= len(parts[-1])
        return b"".join(parts)


def accept(listener: socket.socket, token: bytes) -> WebSocket:
    """Turns callers away until one has the token and is not a browser."""
    while True:
        peer, _ = listener.accept()
        peer.settimeout(HANDSHAKE_SECONDS)
        with suppress(OSError):
            if _shake_hands(peer, token):
                return WebSocket(peer)
        peer.close()


def _shake_hands(peer: socket.socket, token: bytes) -> bool:
    request = b""
    while b"\r\n\r\n" not in request and (more := peer.recv(HEADER_LIMIT_BYTES - len(request))):
        request += more
    fields = (line.partition(b":") for line in request.split(b"\r\n")[1:])
    headers = {name.lower(): value.strip() for name, _, value in fields}

    if b"origin" in headers:
        refusal = b"403 Forbidden"
    elif not hmac.compare_digest(headers.get(b"authorization", b""), b"Bearer " + token):
        refusal = b"401 Unauthorized"
    elif headers.get(b"sec-websocket-protocol") != SUBPROTOCOL:
        refusal = b"400 Bad Request"
    else:
        proof = hashlib.sha1(headers.get(b"sec-websocket-key", b"") + ACCEPT_SALT, usedforsecurity=False).digest()
        peer.sendall(
            b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Protocol: %b\r\nSec-WebSocket-Accept: %b\r\n\r\n" % (SUBPROTOCOL, base64.b64encode(proof))
        )
        return True
    peer.sendall(b"HTTP/1.1 %b\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % refusal)
    return False
