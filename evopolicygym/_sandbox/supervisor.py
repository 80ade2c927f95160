"""The process between the Host and an agent. It sees to it that nothing of the agent's is left.

It starts the agent, copies its output to the logs and keeps its deadline, also while the Host is
busy evaluating. When the agent exits, its time is up, or the Host's end of the channel closes (by
`kill -9` too), it ends every descendant and then reports an Ending.
"""

from __future__ import annotations

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic, sleep
from typing import NamedTuple

from evopolicygym._sandbox import linux
from evopolicygym._sandbox.agent_confinement import Access, confine

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 1.0
_LOG_HEAD_BYTES = 64 * 2**20
_LOG_TAIL_BYTES = 2**20


class Launch(NamedTuple):
    command: Sequence[str]
    environment: Mapping[str, str]
    workspace: str
    logs: tuple[str, str]
    seconds: float
    access: Access | None
    """None for no confinement."""


class Ending(NamedTuple):
    exit_code: int | None = None
    """None if the agent did not end by itself."""
    problem: str | None = None


def main(descriptor: int) -> None:
    with socket.socket(fileno=descriptor) as host, suppress(ConnectionError, EOFError):
        with host.makefile("rb") as stream:
            launch = pickle.load(stream)
        try:
            agent = _Agent(launch)
        except (OSError, subprocess.SubprocessError) as error:
            cause, program = str(error), launch.command[0]
            is_named = isinstance(error, FileNotFoundError) and error.filename == program
            if is_named and os.path.exists(program):
                cause = f"{program} needs an interpreter that is missing; see its #! line"
            ending = Ending(problem=f"could not be started: {cause}")
        else:
            try:
                ending = agent.watch(host, monotonic() + launch.seconds)
            finally:
                agent.end()
        host.sendall(pickle.dumps(ending))


class _Log:
    """Keeps the start of an agent's output, over all of a Run's sessions, and the end of each."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        self._room = max(_LOG_HEAD_BYTES - os.fstat(self._file).st_size, 0)
        self._tail = bytearray()
        self._dropped = 0

    def add(self, output: bytes) -> None:
        head = output[: self._room]
        self._room -= len(head)
        self._write(head)
        self._tail += output[len(head) :]
        excess = max(len(self._tail) - _LOG_TAIL_BYTES, 0)
        self._dropped += excess
        del self._tail[:excess]

    def close(self) -> None:
        if self._dropped:
            self._write(f"\n[{self._dropped:,} bytes of output were left out here]\n".encode())
        self._write(bytes(self._tail))
        os.close(self._file)

    def _write(self, output: bytes) -> None:
        with suppress(OSError):  # a full disk must not leave the agent unwatched
            os.write(self._file, output)


class _Agent:
    def __init__(self, launch: Launch) -> None:
        if sys.platform == "linux":  # orphans come to this process, so a daemon cannot hide
            linux.prctl(_PR_SET_CHILD_SUBREAPER, 1)()
        self._signals, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        # Pipes rather than the logs themselves, which the agent could then rewrite.
        readers, writers = zip(os.pipe(), os.pipe(), strict=True)
        self._logs = dict(zip(readers, map(_Log, launch.logs), strict=True))
        self._exit_code: int | None = None
        self._process = subprocess.Popen(
            launch.command,
            env=launch.environment,
            cwd=launch.workspace,
            stdin=subprocess.DEVNULL,
            stdout=writers[0],
            stderr=writers[1],
            start_new_session=True,
            preexec_fn=partial(confine, launch.access) if launch.access else None,
        )

    def watch(self, host: socket.socket, deadline: float) -> Ending:
        while self._exit_code is None:
            if monotonic() >= deadline:
                return Ending(problem="ran out of time")
            if not self._wait(deadline, host.fileno()):
                return Ending(problem="was stopped")
        return Ending(self._exit_code)

    def end(self) -> None:
        self._signal_group(signal.SIGTERM)
        deadline = monotonic() + _GRACE_SECONDS
        while self._exit_code is None and monotonic() < deadline:
            self._wait(deadline)
        self._signal_group(signal.SIGKILL)
        while self._reap():
            for child in _children():
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            sleep(0.001)
        while ready := select.select(list(self._logs), [], [], 0)[0]:
            self._copy_output(ready)
        for log in self._logs.values():
            log.close()

    def _wait(self, deadline: float, *stoppers: int) -> bool:
        """Wait for one piece of news and deal with it. False if it is an order to stop."""
        seconds = min(max(deadline - monotonic(), 0), 3600)
        ready = select.select([self._signals, *self._logs, *stoppers], [], [], seconds)[0]
        self._copy_output(ready)
        signals = os.read(self._signals, 4096) if self._signals in ready else b""
        self._reap()
        return signal.SIGTERM not in signals and not any(each in ready for each in stoppers)

    def _copy_output(self, ready: Sequence[int]) -> None:
        for pipe in self._logs.keys() & ready:
            self._logs[pipe].add(os.read(pipe, 65536))

    def _reap(self) -> bool:
        """Collect the children that have ended. True if others remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._process.pid:
                    self._exit_code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)


def _children() -> Iterator[int]:
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(name)
