"""The Host's end of one Episode's Policy process.

Whatever the Policy does, `act` returns a valid PolicyValue or raises PolicyFailed, in bounded time
and memory. `_clock` says what counts as the Policy's time.
"""

from __future__ import annotations

import fcntl
import os
import select
import signal
import sys
from contextlib import suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING

from evopolicygym._base.watchdog import Chore
from evopolicygym._episode.values import MAX_BYTES
from evopolicygym._sandbox import _scratch, wire
from evopolicygym._sandbox._clock import Clock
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
_FIRST_LOOK_SECONDS, _FIRST_LOOK_MILLISECONDS = 0.001, 1
# A timer that is due before the kernel's next tick costs as much as a small step. So a Policy is
# looked at early only for some steps after a slow answer. Most Programs load within this time too.
_PATIENT_MILLISECONDS = 10
_WARY_STEPS = 100
# `poll` cannot wait for less than a millisecond, so shorter pauses are looked for now and then.
_QUICK_SECONDS, _SLOW_STEPS_A_GLANCE = 0.00015, 16
_LONGEST_LOOK_SECONDS = 0.05
_REVIEW_SECONDS = 0.02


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
        self._seconds = seconds
        self._clock = Clock(child.pid)
        self._next_review = self._next_measurement = monotonic() + _REVIEW_SECONDS
        self._is_stopped = self.has_overfilled = self.has_acted = False
        self._wary_steps = self._slow_steps = 0
        self._glance_after = 0.0
        self._output = b""
        os.set_blocking(self._observations, False)
        self._poller = select.poll()
        self._poller.register(self._actions, select.POLLIN)
        self._poller.register(self._printed, select.POLLIN)
        self._answered = [(self._actions, select.POLLIN)]
        self._chore = Chore(self._patrol)
        self._chore.start()

    def retry(self, reason: str, observation: bytes) -> PolicyValue:
        """Tell why the last action was refused, and wait for another."""
        return self.act(wire.refusal(reason) + observation, wire.REFUSED)

    def act(self, observation: bytes, kind: bytes = wire.VALUE) -> PolicyValue:
        """Send an encoded observation and wait for the action."""
        patience, opening = _PATIENT_MILLISECONDS, self._opening
        if opening:
            observation, self._opening = opening + observation, b""
        elif self._wary_steps:
            patience, self._wary_steps = _FIRST_LOOK_MILLISECONDS, self._wary_steps - 1
        if self._clock.is_sleeper:
            self._clock.settle()
            kind = wire.TIMED if kind == wire.VALUE else kind
        message = _pack_header(kind, len(observation)) + observation
        since = monotonic()
        try:
            sent = os.write(self._observations, message)
        except (BlockingIOError, BrokenPipeError):
            sent = 0
        if self._glance_after and sent == len(message):
            self._glance(since)
        received = b""
        # Nearly every step: all is sent at once, and the whole answer is the only thing to come.
        if sent == len(message) and self._poller.poll(patience) == self._answered:
            received = os.read(self._actions, wire.USUAL_FRAME_BYTES)
        body = received[_HEADER_BYTES:]
        if received != _pack_header(wire.VALUE, len(body)) + body:
            unsent = memoryview(message)[sent:]
            body = self._exchange(unsent, bytearray(received), since, patience / 1000)
        elif since > self._next_review:
            self._enforce_limits(since)
        if (took := monotonic() - since) > _QUICK_SECONDS and not opening:
            self._note_slow(took)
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

    def has_left_files(self) -> bool:
        """For the end of the Episode only."""
        return self._child.has_left_files()

    def close(self) -> None:
        """Have the process killed, without waiting for that."""
        self._chore.stop()
        del self._chore  # it refers to this object
        self._child.close()

    def _note_slow(self, seconds: float) -> None:
        self._slow_steps += 1
        if seconds > _FIRST_LOOK_SECONDS:
            self._wary_steps = _WARY_STEPS
        elif not (self._slow_steps % _SLOW_STEPS_A_GLANCE or self._clock.is_sleeper):
            self._glance_after = seconds / 4

    def _glance(self, since: float) -> None:
        sleep(self._glance_after)
        self._glance_after = 0.0
        self._clock.glance(since, lambda: not self._poller.poll(0))

    def _exchange(
        self, unsent: memoryview, received: bytearray, since: float, interval: float
    ) -> bytes:
        """`interval` is the time from `since` to the first look."""
        if unsent:
            self._poller.register(self._observations, select.POLLOUT)
            if sys.platform == "linux":
                with suppress(OSError):
                    fcntl.fcntl(self._observations, fcntl.F_SETPIPE_SZ, _LARGE_PIPE_BYTES)
        self._clock.begin(since)
        looked = since
        while True:
            body, now = _complete_body(received), monotonic()
            if body is not None:
                if unsent:
                    raise _garbage()
                if looked > since:
                    self._clock.look(interval, lambda: False)
                self._enforce_limits(now)
                return self._unstamped(body) if received.startswith(wire.TIMED) else body
            if now - looked >= interval:
                self._clock.look(interval, lambda: not self._poller.poll(0))
                self._enforce_limits(now)
                looked = now
                interval = min(max((now - since) / 16, _FIRST_LOOK_SECONDS), _LONGEST_LOOK_SECONDS)
            for pipe, _ in self._poller.poll(1000 * (looked + interval - now)):
                if pipe == self._observations:
                    unsent = self._write_more(unsent)
                    self._clock.begin(monotonic())
                elif pipe == self._printed:
                    if not (count := self._read_output()):
                        self._poller.unregister(pipe)
                    elif count > _PIPE_BYTES // 2:  # it may have waited for room
                        self._clock.begin(monotonic())
                elif chunk := os.read(pipe, _PIPE_BYTES):
                    received += chunk
                    if len(chunk) > _PIPE_BYTES // 2:
                        self._clock.begin(monotonic())
                else:
                    raise self._death()

    def _unstamped(self, body: bytes) -> bytes:
        if len(body) < wire.STAMPS.size:
            raise _garbage()
        self._clock.claimed = wire.STAMPS.unpack(body[-wire.STAMPS.size :])
        return body[: -wire.STAMPS.size]

    def _enforce_limits(self, now: float) -> None:
        self._next_review = now + _REVIEW_SECONDS
        if self._clock.used() > self._seconds:
            raise self._time_out()
        if now > self._next_measurement:
            self._measure_scratch()
        if self.has_overfilled:
            self._chore.stop()
            self._child.end()
            raise PolicyFailed(
                "protocol_error",
                f"The Policy kept more than {self._child.setup.scratch_limit_bytes / 2**20:,.0f} MiB, "
                f"or more than {_scratch.MOST_ENTRIES:,} files, in its scratch folder.",
            )

    def _measure_scratch(self) -> None:
        setup, start = self._child.setup, monotonic()
        limit = setup.scratch_limit_bytes
        if limit and _scratch.is_over(setup.scratch, self.pid, limit):
            self.has_overfilled = True
        self._next_measurement = start + max(_REVIEW_SECONDS, 10 * (monotonic() - start))

    def _patrol(self) -> None:
        """In the watchdog's thread: a Policy's threads also run while the Benchmark does."""
        if monotonic() > self._next_measurement + _REVIEW_SECONDS:
            with suppress(OSError):  # the next step meets it again, and can raise it
                self._measure_scratch()
        if not self._is_stopped and (self.has_overfilled or self._clock.used() > self._seconds):
            self._is_stopped, self._next_review = True, 0.0
            _signal(self.pid, signal.SIGSTOP)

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

    def _read_output(self) -> int:
        chunk = os.read(self._printed, _PIPE_BYTES)
        self._output = (self._output + chunk)[-_KEPT_OUTPUT_BYTES:]
        return len(chunk)

    def _time_out(self) -> PolicyFailed:
        self._chore.stop()
        self._child.dump_stack()
        if self._is_stopped:
            _signal(self.pid, signal.SIGCONT)
        deadline = monotonic() + _DUMP_SECONDS
        while (left := deadline - monotonic()) > 0:
            if not _wait(self._printed, left) or not self._read_output():
                break
        self._child.end()  # also shows that the template was alive, and so the silence the Policy's
        return PolicyFailed(
            "timeout", f"The Policy used up its {self._seconds:g} s for this Episode."
        )

    def _death(self) -> PolicyFailed:
        self._chore.stop()
        code = self._child.end()
        ending = describe_exit(code)
        if code == -signal.SIGKILL:  # which is also how the template ends one that is alive
            ending = f"closed its pipe to the Host or {ending}"
        return PolicyFailed("protocol_error", f"The Policy's process {ending}.")


def _signal(pid: int, number: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def _wait(pipe: int, seconds: float) -> bool:
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    return bool(poller.poll(1000 * seconds))


def _complete_body(received: bytearray) -> bytes | None:
    """The action in a whole frame; None if more is to come; PolicyFailed for anything else."""
    if len(received) < HEADER.size:
        return None
    kind, size = HEADER.unpack_from(received)
    most = MAX_BYTES + wire.STAMPS.size if kind == wire.TIMED else MAX_BYTES
    if kind not in (wire.VALUE, wire.TIMED, wire.RAISED, wire.UNSENDABLE) or size > most:
        raise _garbage()
    if len(received) < HEADER.size + size:
        return None
    if len(received) > HEADER.size + size:
        raise _garbage()
    if kind in (wire.VALUE, wire.TIMED):
        return bytes(memoryview(received)[HEADER.size :])
    text = received[HEADER.size : _LARGE_PIPE_BYTES].decode(errors="replace")
    raise PolicyFailed("exception", text) if kind == wire.RAISED else _unusable(text)


def _garbage() -> PolicyFailed:
    return PolicyFailed(
        "protocol_error", "The Policy wrote something other than an action to the Host's pipe."
    )


def _unusable(reason: str) -> PolicyFailed:
    return PolicyFailed("protocol_error", f"The action cannot be sent: {reason}.")
