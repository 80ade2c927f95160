"""One client's socket: a page over HTTP, or a WebSocket that carries an Exchange.

A connection has one thread, which reads a message, plays it and writes the reply. So a step pays
for no handing over, and an Environment always meets the same thread. That thread holds `_wire`
except while it plays. Whoever else gets `_wire` has found it playing, and stands in for it: see `tend`.
"""

from __future__ import annotations

import socket
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from time import monotonic
from typing import Final

import h11
from msgspec import json
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

from evopolicygym.serving._access import Access
from evopolicygym.serving._limits import Limits
from evopolicygym.serving._openenv import Exchange, failure
from evopolicygym.serving._session import STUCK_SECONDS

_GREETING_SECONDS: Final = 10.0
_PARTING_SECONDS: Final = 2.0
_MOST_HEAD_BYTES: Final = 2**14
_CHUNK: Final = 2**16
_DATA: Final = (Opcode.TEXT, Opcode.BINARY, Opcode.CONT)
_OPEN: Final = State.OPEN


class Connection:
    """`on_end` is called once, when the Environment has been closed or given up."""

    def __init__(
        self,
        client: socket.socket,
        exchange: Exchange,
        limits: Limits,
        on_end: Callable[[Connection], object],
    ) -> None:
        self._socket, self._exchange, self._limits, self._on_end = client, exchange, limits, on_end
        self._protocol = ServerProtocol(state=_OPEN, max_size=limits.message_bytes)
        self._wire = threading.Lock()
        self._wire.acquire()
        self._messages: deque[bytes] = deque()
        self._fragments = bytearray()
        self._patience = min(_GREETING_SECONDS, limits.idle_seconds)
        self._waited = self._stuck = 0.0
        self._farewell: str | None = None
        self._is_stopped = False
        self.is_given_up = False

    def serve(self, access: Access, pages: Mapping[tuple[str, str], bytes], is_full: bool) -> None:
        try:
            with suppress(OSError, h11.RemoteProtocolError):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._greet(access, pages):
                    self._refuse() if is_full else self._play()
        except BaseException:
            self._is_stopped = True  # which is not the client's doing
            raise
        finally:
            session = self._exchange.session
            if not self.is_given_up:
                self._wire.release()
                try:
                    session.drop() if self._is_stopped else session.leave()
                finally:
                    self._wire.acquire()
                    self._part()

    def tend(self, seconds: float) -> None:
        """For another thread to call every few `seconds`. It never blocks.

        It answers pings during a slow step, gives up a stuck one, and ends an idle connection.
        """
        if not self._wire.acquire(blocking=False):
            self._waited += seconds
            if self._waited > self._patience:
                reason = f"the connection was idle for {self._limits.idle_seconds:g} seconds"
                self._interrupt(reason)
            return
        try:
            self._stuck = self._stuck + seconds if self._exchange.session.is_stuck else 0.0
            if self._stuck > STUCK_SECONDS:
                self._give_up()
            elif not self._messages and self._protocol.state is _OPEN:
                with suppress(OSError):
                    self._take(self._socket.recv(_CHUNK, socket.MSG_DONTWAIT))
                    self._flush_now()
        finally:
            self._wire.release()

    def stop(self) -> None:
        """From another thread: the server is stopping."""
        self._is_stopped = True
        self._interrupt("the server is stopping")

    def _interrupt(self, reason: str) -> None:
        """First end the reading, which leaves time for a last word, and then a blocked write too."""
        how = socket.SHUT_RDWR if self._farewell else socket.SHUT_RD
        self._farewell, self._waited, self._patience = reason, 0.0, _PARTING_SECONDS
        with suppress(OSError):
            self._socket.shutdown(how)

    def _greet(self, access: Access, pages: Mapping[tuple[str, str], bytes]) -> bool:
        """Answer the one HTTP request. True if it opened a WebSocket."""
        http, head = h11.Connection(h11.SERVER, _MOST_HEAD_BYTES), b""
        try:
            while (request := http.next_event()) is h11.NEED_DATA:
                http.receive_data(data := self._socket.recv(_MOST_HEAD_BYTES))
                head += data
        except h11.RemoteProtocolError as error:
            return self._respond(http, HTTPStatus(error.error_status_hint), "that is no HTTP")
        if not isinstance(request, h11.Request):
            return False
        if objection := access.objection(list(request.headers), self._socket.getsockname()[0]):
            return self._respond(http, *objection)
        route = request.method.decode(), request.target.decode().partition("?")[0]
        if route in pages:
            return self._respond(http, HTTPStatus.OK, pages[route])
        if route != ("GET", "/ws"):
            return self._respond(http, HTTPStatus.NOT_FOUND, "Episodes are played at /ws")
        early, handshake = http.trailing_data[0], ServerProtocol()
        handshake.receive_data(head[: len(head) - len(early)])
        handshake.parser.close()
        match handshake.events_received():
            case [Request() as asked]:
                response = handshake.accept(asked)
            case _:
                return self._respond(http, HTTPStatus.BAD_REQUEST, "that opens no WebSocket")
        self._socket.sendall(response.serialize())
        if early:
            self._take(early)
        return response.status_code == HTTPStatus.SWITCHING_PROTOCOLS

    def _respond(self, http: h11.Connection, status: HTTPStatus, page: bytes | str) -> bool:
        body = page if isinstance(page, bytes) else json.encode({"detail": page})
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        headers += [("Connection", "close")]
        headers += [("WWW-Authenticate", "Bearer")] * (status is HTTPStatus.UNAUTHORIZED)
        start = h11.Response(status_code=status, headers=headers, reason=status.phrase)
        self._socket.sendall(http.send(start) + body)
        return False

    def _play(self) -> None:
        if not self._farewell:
            self._waited, self._patience = 0.0, self._limits.idle_seconds
        protocol, wire, answer = self._protocol, self._wire, self._exchange.answer
        while (message := self._receive()) is not None:
            wire.release()
            try:
                reply = answer(message)
            finally:
                wire.acquire()
            self._waited = 0.0
            if self.is_given_up:
                return
            if reply is None or protocol.state is not _OPEN:
                break
            protocol.send_text(reply)
            self._flush()
        if self._farewell:
            self._close(CloseCode.GOING_AWAY, failure("SESSION_ERROR", self._farewell))
        else:
            self._close(CloseCode.NORMAL_CLOSURE)

    def _refuse(self) -> None:
        """The client reads only once it has asked, and would otherwise find a closed socket."""
        self._patience, self._waited = _PARTING_SECONDS, 0.0
        self._receive()
        most = self._limits.connections
        message = f"the server has its limit of {most:,} connections; try again later"
        last = failure("CAPACITY_REACHED", message, active_sessions=most, max_sessions=most)
        self._close(CloseCode.TRY_AGAIN_LATER, last)

    def _receive(self) -> bytes | None:
        while not self._farewell:
            if self._messages:
                return self._messages.popleft()
            if self._protocol.state is not _OPEN:
                break
            self._take(self._socket.recv(_CHUNK))
            if not self._messages and self._protocol.state is _OPEN:
                self._flush()
        return None

    def _take(self, data: bytes) -> None:
        if not data:
            if not self._farewell:
                self._protocol.receive_eof()
            return
        self._protocol.receive_data(data)
        for frame in self._protocol.events_received():
            if type(frame) is not Frame or frame.opcode not in _DATA:
                continue
            if frame.fin and not self._fragments:
                self._messages.append(bytes(frame.data))
                continue
            self._fragments += frame.data
            if frame.fin:
                self._messages.append(bytes(self._fragments))
                self._fragments.clear()

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            self._socket.sendall(data)

    def _flush_now(self) -> None:
        """A client that leaves no room for a few bytes is cut off, since half a frame is garbage."""
        if data := b"".join(self._protocol.data_to_send()):
            sent = 0
            with suppress(OSError):
                sent = self._socket.send(data, socket.MSG_DONTWAIT)
            if sent < len(data):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _close(self, code: CloseCode, last: bytes | None = None) -> None:
        if self._protocol.state is _OPEN:
            if last:
                self._protocol.send_text(last)
            self._protocol.send_close(code, self._farewell or "")

    def _give_up(self) -> None:
        self.is_given_up = True
        fault = self._exchange.session.give_up()
        self._close(CloseCode.INTERNAL_ERROR, failure("SESSION_ERROR", str(fault)))
        self._on_end(self)
        with suppress(OSError), self._socket:
            self._flush_now()

    def _part(self) -> None:
        """The last frames go only now, so that a client that is told of the end has its place free."""
        if self.is_given_up:
            return
        self._on_end(self)
        self._protocol.parser.close()  # a cycle, which would keep its buffer until a collection
        with suppress(OSError), self._socket:
            self._socket.settimeout(_PARTING_SECONDS)
            self._flush()
            self._socket.shutdown(socket.SHUT_WR)
            # Closing with bytes unread would reset the connection, and lose what was just sent.
            deadline = monotonic() + _PARTING_SECONDS
            while self._socket.recv(_CHUNK) and monotonic() < deadline:
                pass
