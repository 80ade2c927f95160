"""The session's socket: take one line from each connection, and send one back."""

from __future__ import annotations

import os
import selectors
import socket
import sys
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path

from evopolicygym._base.session_client import PACKET_BYTES, SOCKET_TYPE

_MOST_REQUEST_BYTES = 2**20
_MOST_CONNECTIONS = 256
_REPLY_SECONDS = 2.0


class Server:
    """Requests are answered one at a time, in the calling thread. A silent client delays none."""

    def __init__(self, path: Path, answer: Callable[[bytes], bytes]) -> None:
        self._answer = answer
        self._received: dict[socket.socket, bytearray] = {}
        self._listener = socket.socket(socket.AF_UNIX, SOCKET_TYPE)
        self._selector = selectors.PollSelector()
        _bind(self._listener, path)
        self._listener.listen(_MOST_CONNECTIONS)
        self._listener.setblocking(False)
        self._selector.register(self._listener, selectors.EVENT_READ)

    def serve(self, until: socket.socket, seconds: float | None = None) -> bool:
        """Deal with the next news, waiting at most `seconds`. False once `until` is readable."""
        self._selector.register(until, selectors.EVENT_READ)
        ready = [key.fileobj for key, _ in self._selector.select(seconds)]
        self._selector.unregister(until)
        if until in ready:
            return False
        for connection in [each for each in self._received if each in ready]:
            self._receive(connection)
        if self._listener in ready:
            self._accept()
        return True

    def close(self) -> None:
        for connection in list(self._received):
            self._drop(connection)
        self._selector.close()
        self._listener.close()

    def _accept(self) -> None:
        if len(self._received) >= _MOST_CONNECTIONS:
            self._drop(next(iter(self._received)))
        with suppress(BlockingIOError, ConnectionError):
            connection = self._listener.accept()[0]
            connection.settimeout(_REPLY_SECONDS)
            self._received[connection] = bytearray()
            self._selector.register(connection, selectors.EVENT_READ)

    def _receive(self, connection: socket.socket) -> None:
        try:
            packet = connection.recv(_MOST_REQUEST_BYTES)
        except OSError:
            packet = b""
        request = self._received[connection]
        request += packet
        if b"\n" in packet or len(request) > _MOST_REQUEST_BYTES:
            reply = self._answer(bytes(request[:_MOST_REQUEST_BYTES].partition(b"\n")[0]))
            with suppress(OSError):  # `status` tells an agent what it did not wait for
                for start in range(0, len(reply), PACKET_BYTES):
                    connection.sendall(reply[start : start + PACKET_BYTES])
        elif packet:
            return
        self._drop(connection)

    def _drop(self, connection: socket.socket) -> None:
        del self._received[connection]
        self._selector.unregister(connection)
        with suppress(OSError):  # a worker that was forked meanwhile has a copy
            connection.shutdown(socket.SHUT_RDWR)
        connection.close()


def _bind(listener: socket.socket, path: Path) -> None:
    """An address has room for about 100 bytes, and the record's path may be longer."""
    if sys.platform == "linux":
        folder = os.open(path.parent, os.O_PATH)
        try:
            listener.bind(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)
    else:
        with chdir(path.parent):
            listener.bind(path.name)
