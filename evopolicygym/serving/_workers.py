"""The Server's end of its worker processes."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection as Channel
from time import monotonic
from typing import Final

from evopolicygym._base.watchdog import Pulse
from evopolicygym._sandbox.forking import flush_output, module_state
from evopolicygym.errors import EvaluationError
from evopolicygym.serving._openenv import Forms
from evopolicygym.serving._worker import Setup, work

_BOOTSTRAP: Final = (
    "import sys; descriptors, *sys.path[:] = sys.argv[1:]; "
    "from evopolicygym.serving._worker import work; work(*map(int, descriptors.split()))"
)
_DOOR_SECONDS: Final = 1.0


class Worker:
    """A fork, which first calls `disown`, if that is given. Otherwise it is a new interpreter."""

    def __init__(
        self, setup: Setup, forms: Forms, turns: int, disown: Callable[[], None] | None
    ) -> None:
        self.clients = 0
        self.is_spoiled = self.has_hung = False
        self.idle_since = monotonic()
        self._spawned: subprocess.Popen[bytes] | None = None
        with ExitStack() as theirs:
            self.door, door = socket.socketpair()
            reading, reports = os.pipe()
            lifeline, held = os.pipe()
            self.reports = Channel(reading, writable=False)
            self._lifeline = Channel(held, readable=False)
            theirs.enter_context(door)
            theirs.callback(os.close, reports)
            theirs.callback(os.close, lifeline)
            pulse = theirs.enter_context(tempfile.TemporaryFile()).fileno()
            self.pulse = Pulse(pulse)
            descriptors = door.fileno(), reports, lifeline, pulse, turns
            if disown:
                self.pid = self._fork(disown, lambda: work(*descriptors, (setup, forms)))
            else:
                file = theirs.enter_context(tempfile.TemporaryFile(buffering=0))
                file.write(_pickled(setup))
                self.pid = self._spawn((*descriptors, file.fileno()))
        self.door.settimeout(_DOOR_SECONDS)

    @property
    def takes_clients(self) -> bool:
        return not self.is_spoiled and self.door.fileno() >= 0

    def hand(self, client: socket.socket, word: bytes) -> bool:
        """False if the worker does not come to its door."""
        try:
            socket.send_fds(self.door, [word], [client.fileno()])
        except OSError:
            return False
        self.clients += 1
        return True

    def dismiss(self) -> None:
        """It ends its connections, and then itself."""
        with suppress(OSError):
            self.door.shutdown(socket.SHUT_RDWR)
        self.door.close()

    def kill(self) -> None:
        """With whatever its simulators started."""
        for kill in (os.killpg, os.kill):
            with suppress(OSError):
                kill(self.pid, signal.SIGKILL)

    def has_ended(self) -> bool:
        """Its reports may stay open, in a child of its simulator."""
        with suppress(ChildProcessError):
            return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        return True

    def reap(self) -> int:
        """Kill it, and give its exit code."""
        self.kill()
        self.drop_descriptors()
        if self._spawned:
            return self._spawned.wait()
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return 0

    def drop_descriptors(self) -> None:
        for each in (self.door, self.reports, self._lifeline, self.pulse):
            each.close()

    def _fork(self, disown: Callable[[], None], run: Callable[[], object]) -> int:
        flush_output()  # or the worker would print the Server's buffers again
        # Until the worker has its own handlers, a Ctrl-C would unwind its copy of this stack.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            if pid := os.fork():
                return pid
            try:
                disown()
                self.drop_descriptors()
                run()
            finally:
                os._exit(1)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _spawn(self, descriptors: tuple[int, ...]) -> int:
        self._spawned = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, " ".join(map(str, descriptors)), *sys.path],
            pass_fds=descriptors,
            process_group=0,
        )
        return self._spawned.pid


def _pickled(setup: Setup) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps((setup, module_state(setup.offer.benchmark))))
    except Exception as error:
        raise EvaluationError("the Benchmark cannot be pickled for a new process") from error
