"""What Linux tells of threads: whether they want a core, and how long they have waited for one.

Elsewhere no thread is found, and time is simply time.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from time import clock_gettime, monotonic
from typing import NamedTuple

_EXITING = 0x4  # among a task's flags
_MOST_BYTES = 4096  # what /proc gives at one read
_SURVIVES_A_FORK = ("jemalloc_bg_thd",)  # Arrow's allocator


class Thread(NamedTuple):
    name: str
    is_runnable: bool
    ran: float
    queued: float
    """Seconds spent waiting for a core. A wait counts only once it has ended."""


def threads(pid: int) -> dict[int, Thread]:
    """The living threads of a process, by their ids."""
    found = {}
    for task in _list(f"/proc/{pid}/task"):
        name, _, rest = _read(f"/proc/{pid}/task/{task}/stat").partition("(")[2].rpartition(")")
        if (fields := rest.split()) and not int(fields[6]) & _EXITING:
            ran, queued = _read(f"/proc/{pid}/task/{task}/schedstat").split()[:2] or ("0", "0")
            found[int(task)] = Thread(name, fields[0] == "R", int(ran) / 1e9, int(queued) / 1e9)
    return found


def is_runnable(pid: int) -> bool:
    """Whether a process's main thread wants a core. This is quicker than `threads`."""
    return _read(f"/proc/{pid}/task/{pid}/stat").rpartition(")")[2].startswith(" R")


def other_threads() -> set[int]:
    """This process's threads that a fork would leave behind, with whatever locks they hold."""
    found = threads(os.getpid())
    found.pop(threading.get_native_id(), None)
    return {task for task, thread in found.items() if thread.name not in _SURVIVES_A_FORK}


def cpu_seconds(pid: int) -> float:
    """What all threads of a process have used, ended ones too. 0 if that cannot be told."""
    try:
        return clock_gettime(~pid << 3 | 2) if sys.platform == "linux" else 0.0
    except OSError:
        return 0.0


class Stopwatch:
    """Counts the time that a process and its descendants would have taken on an idle machine."""

    def __init__(self, pid: int) -> None:
        self.seconds = 0.0
        self._pid = pid
        self._threads: dict[int, Thread] = {}
        self._read_at: float | None = None

    def tick(self, seconds: float) -> float:
        """Add `seconds`, less the share in which any thread waited for a core. Gives the total."""
        before, since = self._threads, self._read_at
        self._threads, self._read_at = dict(_family(self._pid)), monotonic()
        self._threads.pop(threading.get_native_id(), None)
        if since is not None:
            elapsed, queued = self._read_at - since, 0.0
            for task, now in self._threads.items():
                then = before.get(task, Thread("", False, 0.0, 0.0))
                is_starved = now.is_runnable and 0 < now.ran == then.ran
                queued = max(queued, elapsed if is_starved else now.queued - then.queued)
            seconds *= max(1 - queued / elapsed, 0.0)
        self.seconds += seconds
        return self.seconds


def _family(pid: int) -> Iterator[tuple[int, Thread]]:
    for task, thread in threads(pid).items():
        yield task, thread
        for child in _read(f"/proc/{pid}/task/{task}/children").split():
            yield from _family(int(child))


def _list(folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _read(path: str) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY)  # `open` takes twice as long
        try:
            return os.read(descriptor, _MOST_BYTES).decode(errors="replace")
        finally:
            os.close(descriptor)
    except OSError:
        return ""
