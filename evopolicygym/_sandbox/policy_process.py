"""The Host's end of one Episode's Policy process.

Whatever the Policy does, `act` returns a valid PolicyValue or raises PolicyFailed, in bounded time
and memory. The Policy's clock runs only inside `act`.
"""

from __future__ import annotations

import fcntl
import os
import select
import signal
import sys
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from evopolicygym._episode.values import MAX_BYTES
from evopolicygym._sandbox import wire
from evopolicygym._sandbox.children import Child
from evopolicygym._sandbox.detail import describe_exit
from evopolicygym._sandbox.wire import HEADER
from evopolicygym.policy import PolicyValue

if TYPE_CHECKING:
    from evopolicygym._records import PolicyFailure

_HEADER_BYTES, _pack_header = HEADER.size, HEADER.pack
_PIPE_BYTES = 2**16
_LARGE_PIPE_BYTES = 2**20
_KEPT_OUTPUT_BYTES = 2**16
_DUMP_SECONDS = 1.0
# The Host waits in slices. If one takes far longer, it is the Host that stood still (Ctrl-Z, a
# thread that kept the GIL), and the Policy is not charged for that.
_SLICE_SECONDS = 0.05
_SLICE_MILLISECONDS = 50
_MOST_CHARGED_SECONDS = 0.25


class PolicyFailed(Exception):
    """The Policy ended its Episode. `cause` has not been made fit to show yet."""

    def __init__(self, code: PolicyFailure, cause: str) -> None:
        self.code = code
        self.cause = cause


class PolicyProcess:
    def __init__(self, child: Child, opening: bytes, seconds: float) -> None:
        self.pid = child.pid
        self._child = child
        self._observations, self._actions, self._printed = child.pipes
        self._opening = opening
        self._seconds = self._remaining = seconds
        self._credited = 0.0
        self._output = b""
        os.set_blocking(self._observations, False)
        self._poller = select.poll()
        self._poller.register(self._actions, select.POLLIN)
        self._poller.register(self._printed, select.POLLIN)
        self._answered = [(self._actions, select.POLLIN)]

    def retry(self, reason: str, observation: bytes) -> PolicyValue:
        """Tell why the last action was refused, and wait for another."""
        return self.act(wire.refusal(reason) + observation, wire.REFUSED)

    def act(self, observation: bytes, kind: bytes = wire.VALUE) -> PolicyValue:
        """Send an encoded observation and wait for the action."""
        if self._opening:
            observation, self._opening = self._opening + observation, b""
        message = _pack_header(kind, len(observation)) + observation
        since = monotonic()
        try:
            sent = os.write(self._observations, message)
        except (BlockingIOError, BrokenPipeError):
            sent = 0
        received = b""
        # Nearly every step: all is sent at once, and the whole answer is the only thing to come.
        if (
            sent == len(message)
            and self._remaining > _SLICE_SECONDS
            and self._poller.poll(_SLICE_MILLISECONDS) == self._answered
        ):
            received = os.read(self._actions, wire.USUAL_FRAME_BYTES)
        body = received[_HEADER_BYTES:]
        elapsed = monotonic() - since
        if elapsed < _SLICE_SECONDS and received == _pack_header(wire.VALUE, len(body)) + body:
            self._remaining -= elapsed
        else:
            body = self._exchange(memoryview(message)[sent:], bytearray(received), since)
        try:
            return wire.decode_untrusted(body)
        except ValueError as error:
            raise _unusable(str(error)) from None

    def output(self) -> str:
        """The end of what the Policy has printed so far."""
        for _ in range(_LARGE_PIPE_BYTES // _PIPE_BYTES):  # a thread of its may never stop
            if not _wait(self._printed, 0) or not self._read_output():
                break
        return self._output.decode(errors="replace")

    def close(self) -> None:
        """Have the process killed, without waiting for that."""
        self._child.close()

    def _exchange(self, unsent: memoryview, received: bytearray, since: float) -> bytes:
        if unsent:
            self._poller.register(self._observations, select.POLLOUT)
            if sys.platform == "linux":
                with suppress(OSError):
                    fcntl.fcntl(self._observations, fcntl.F_SETPIPE_SZ, _LARGE_PIPE_BYTES)
        while True:
            now = monotonic()
            self._remaining -= min(now - since, _MOST_CHARGED_SECONDS)
            since = now
            if (body := _complete_body(received)) is not None:
                if unsent:
                    raise _garbage()
                return body
            if self._remaining <= 0 and not self._credit_waiting():
                raise self._time_out()
            for pipe, _ in self._poller.poll(1000 * min(self._remaining, _SLICE_SECONDS)):
                if pipe == self._observations:
                    unsent = self._write_more(unsent)
                elif pipe == self._printed:
                    if not self._read_output():
                        self._poller.unregister(pipe)
                elif chunk := os.read(pipe, _PIPE_BYTES):
                    received += chunk
                else:
                    raise self._death()

    def _write_more(self, unsent: memoryview) -> memoryview:
        try:
            unsent = unsent[os.write(self._observations, unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # its last words, or its end, will come on the other pipe
            unsent = unsent[:0]
        if not unsent:
            self._poller.unregister(self._observations)
        return unsent

    def _read_output(self) -> bool:
        chunk = os.read(self._printed, _PIPE_BYTES)
        self._output = (self._output + chunk)[-_KEPT_OUTPUT_BYTES:]
        return bool(chunk)

    def _credit_waiting(self) -> bool:
        """Give back the time that the Policy queued for a core, so that load fails no Policy."""
        try:
            with open(f"/proc/{self.pid}/schedstat") as file:
                queued = int(file.read().split()[1]) / 1e9
            with open(f"/proc/{self.pid}/stat", "rb") as file:
                user, system = file.read().rpartition(b")")[2].split()[11:13]
        except OSError:
            return False
        # Queueing behind its own threads earns nothing: their time on the core is its time too.
        unused = self._seconds - (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        credit = min(queued - self._credited, unused)
        self._credited = queued
        self._remaining += credit
        return self._remaining > 0

    def _time_out(self) -> PolicyFailed:
        self._child.dump_stack()
        deadline = monotonic() + _DUMP_SECONDS
        while (left := deadline - monotonic()) > 0:
            if not _wait(self._printed, left) or not self._read_output():
                break
        self._child.end()  # also shows that the template was alive, and so the silence the Policy's
        return PolicyFailed(
            "timeout", f"The Policy used up its {self._seconds:g} s for this Episode."
        )

    def _death(self) -> PolicyFailed:
        code = self._child.end()
        ending = describe_exit(code)
        if code == -signal.SIGKILL:  # which is also how the template ends one that is alive
            ending = f"closed its pipe to the Host or {ending}"
        return PolicyFailed("protocol_error", f"The Policy's process {ending}.")


def _wait(pipe: int, seconds: float) -> bool:
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    return bool(poller.poll(1000 * seconds))


def _complete_body(received: bytearray) -> bytes | None:
    """The action in a whole frame; None if more is to come; PolicyFailed for anything else."""
    if len(received) < HEADER.size:
        return None
    kind, size = HEADER.unpack_from(received)
    if kind not in (wire.VALUE, wire.RAISED, wire.UNSENDABLE) or size > MAX_BYTES:
        raise _garbage()
    if len(received) < HEADER.size + size:
        return None
    if len(received) > HEADER.size + size:
        raise _garbage()
    if kind == wire.VALUE:
        return bytes(memoryview(received)[HEADER.size :])
    text = received[HEADER.size : _LARGE_PIPE_BYTES].decode(errors="replace")
    raise PolicyFailed("exception", text) if kind == wire.RAISED else _unusable(text)


def _garbage() -> PolicyFailed:
    return PolicyFailed(
        "protocol_error", "The Policy wrote something other than an action to the Host's pipe."
    )


def _unusable(reason: str) -> PolicyFailed:
    return PolicyFailed("protocol_error", f"The action cannot be sent: {reason}.")
