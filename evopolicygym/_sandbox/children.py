"""Order processes from a template, a step ahead of need, and have them ended.

Whatever a child needs that the Host can make (pipes, a scratch folder, a ruleset) is made here,
where it costs no page faults.
"""

from __future__ import annotations

import os
import select
import shutil
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from typing import IO

from evopolicygym._base.scheduling import Stopwatch
from evopolicygym._sandbox import _setup, wire
from evopolicygym._sandbox._confinement import writing_ruleset
from evopolicygym._sandbox._setup import MESSAGE, Setup
from evopolicygym._sandbox.removal import remove_tree
from evopolicygym.errors import ConfinementError, EvaluationError

_PATIENCE_SECONDS = 300
_TICK_SECONDS = 1.0


class TemplateLost(EvaluationError):
    """The template died or could not start, which says nothing about the Policy."""


class Children:
    """There are always two: while one plays, the next is being forked and confined."""

    def __init__(
        self, setup: Setup, orders: socket.socket, supplies: socket.socket, log: IO[bytes]
    ) -> None:
        self.setup = setup
        self.orders = orders
        self.supplies = supplies
        self._log = log
        self._suffixes = cycle("ab")
        self._waiting: deque[Child] = deque()
        self.has_first_files = False
        orders.settimeout(_PATIENCE_SECONDS)

    def await_template(self, pid: int, seconds: float, meanwhile: Callable[[], object]) -> None:
        """Let it go ahead, and give it this long for its imports."""
        os.mkdir(self.setup.program)
        os.mkdir(self.setup.scratch, 0o700)
        poller, stopwatch, answer = select.poll(), Stopwatch(pid), b""
        poller.register(self.orders, select.POLLIN)
        with suppress(ConnectionError):
            self.orders.sendall(b".")
        meanwhile()
        with suppress(ConnectionError):
            while not poller.poll(1000 * _TICK_SECONDS):
                if stopwatch.tick(_TICK_SECONDS) > seconds:
                    raise self.lost()
            answer = self.orders.recv(MESSAGE.size)
        if not answer.startswith(_setup.STARTED):
            raise self.lost()
        if not _remove_if_empty(self.setup.scratch):
            os.rename(self.setup.scratch, self.setup.first_files)
            self.has_first_files = True

    def take(self) -> Child:
        """A confined process that has run none of the Program. Close it before the next."""
        while len(self._waiting) < 2:
            self.replace(_setup.NEXT, 0)
        self._waiting[0].await_ready()
        return self._waiting.popleft()

    def replace(self, order: bytes, pid: int) -> None:
        """Have a child killed and another started."""
        self._waiting.append(Child(self, f"{self.setup.scratch}-{next(self._suffixes)}"))
        self._waiting[-1].supply()
        self.send(order, pid)

    def send(self, order: bytes, pid: int) -> None:
        with suppress(ConnectionError):  # a lost template shows when it is next waited for
            self.orders.sendall(MESSAGE.pack(order, pid))

    def close(self) -> None:
        while self._waiting:
            self._waiting.pop().close_descriptors()

    def lost(self, *, while_confining: bool = False) -> EvaluationError:
        error: EvaluationError = TemplateLost("the process that starts Policies has stopped")
        if while_confining:
            error = ConfinementError(
                "confining a Policy failed; --allow-unsafe-process runs one without confinement"
            )
        self._log.seek(0)
        if last_words := self._log.read().decode(errors="replace").strip():
            error.__cause__ = RuntimeError(last_words)
        return error


class Child:
    def __init__(self, family: Children, scratch: str) -> None:
        self.pid = 0
        self.pipes: list[int] = []
        """The Host's ends, for observations, actions and printed output."""
        self._theirs: list[int] = []
        self.setup = family.setup
        self._family = family
        self._scratch = scratch
        self._has_ended = self._has_no_scratch = False

    def supply(self) -> None:
        if self._family.has_first_files:
            shutil.copytree(self._family.setup.first_files, self._scratch, symlinks=True)
        else:
            os.mkdir(self._scratch, 0o700)
        for host_writes in (True, False, False):
            ends = os.pipe()
            self.pipes.append(ends[host_writes])
            self._theirs.append(ends[not host_writes])
        if abi := self._family.setup.landlock_abi:
            self._theirs.append(writing_ruleset(self._scratch, abi).descriptor)
        with suppress(ConnectionError):
            socket.send_fds(self._family.supplies, [b"."], self._theirs)

    def await_ready(self) -> None:
        family, actions = self._family, self.pipes[1]
        poller = select.poll()
        poller.register(actions, select.POLLIN)
        poller.register(family.orders, select.POLLIN)  # which can only be the template's end
        if [pipe for pipe, _ in poller.poll(1000 * _PATIENCE_SECONDS)] != [actions]:
            raise family.lost()
        kind, self.pid = wire.HEADER.unpack(os.read(actions, wire.HEADER.size))
        if kind != wire.READY:
            raise family.lost(while_confining=bool(family.setup.landlock_abi))
        _close_all(self._theirs)  # not earlier: macOS can lose a descriptor that is in flight
        # Every Policy sees the same path. Landlock's rule moves with the folder.
        os.rename(self._scratch, family.setup.scratch)

    def dump_stack(self) -> None:
        self._family.send(_setup.DUMP, self.pid)

    def end(self) -> int:
        """Have it killed, wait for that, and give its exit code."""
        self._has_ended = True
        self._family.replace(_setup.STATUS, self.pid)
        try:
            answer = self._family.orders.recv(MESSAGE.size)
        except (ConnectionError, TimeoutError):
            answer = b""
        if not answer.startswith(_setup.STATUS):
            raise self._family.lost()
        code: int = MESSAGE.unpack(answer)[1]
        return code

    def has_left_files(self) -> bool:
        """Removes the scratch folder if not, which is the quickest way to tell."""
        self._has_no_scratch = self._has_no_scratch or _remove_if_empty(self.setup.scratch)
        return not self._has_no_scratch

    def close(self) -> None:
        """Have it killed, and leave nothing of its for the next Episode to find."""
        scratch = self._family.setup.scratch
        try:
            if self._has_ended:
                remove_tree(scratch)
            elif self._family.setup.landlock_abi and not self.has_left_files():
                self._family.replace(_setup.NEXT, self.pid)  # it can write nowhere now: no waiting
            else:
                self.end()
                remove_tree(scratch)
        finally:
            self.close_descriptors()

    def close_descriptors(self) -> None:
        _close_all(self.pipes)
        _close_all(self._theirs)


def _remove_if_empty(folder: str) -> bool:
    try:
        os.rmdir(folder)
    except OSError:
        return False
    return True


def _close_all(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())
