"""Keep an Environment and its Policy on one core, while they take turns quickly.

A round trip between cores costs several times one within a core, and more than a small simulator's
step. When steps are slow there is nothing to gain, and either side may want more cores.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from time import monotonic

from evopolicygym._base.scheduling import Thread, threads
from evopolicygym._sandbox.linux import current_core

_REVIEW_SECONDS = 0.02
_QUICK_STEP_SECONDS = 0.001
_CROWDED_SECONDS = 0.5


def usable_cores() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class Placement:
    """Starts out unpinned: threads that a simulator makes on first use would stay so for good."""

    def __init__(self) -> None:
        self.home: int | None = None
        """This worker's own core, when workers take them all. Its template then goes there too.

        Otherwise the system picks a core anew for each Episode, and so finds an idle one.
        """
        self.next_review = monotonic() + _REVIEW_SECONDS
        self._last_review = monotonic()
        self._steps = 0
        self._is_quick = False
        self._all_cores = usable_cores()
        self._pinned = False
        self._policy = self._template = 0
        self._crowding = _Crowding()

    def begin(self, policy_pid: int, template_pid: int) -> None:
        self._policy, self._template = policy_pid, template_pid
        if not self._pinned:
            self._all_cores = usable_cores()
        self._apply()

    def review(self, now: float, steps: int) -> None:
        """Decide anew, from the pace since last time. `steps` are this Episode's so far."""
        was_quick = self._is_quick
        self._is_quick = (self._steps + steps) * _QUICK_STEP_SECONDS > now - self._last_review
        self._steps, self._last_review, self.next_review = -steps, now, now + _REVIEW_SECONDS
        if self._is_quick != was_quick:
            self._apply()

    def end(self, steps: int) -> None:
        """Call it before the Policy's process is killed: that and the next fork then go elsewhere."""
        self._steps += steps
        if self._pinned and self.home is None:
            self._pinned = False
            here = current_core()
            others = [core for core in self._all_cores if core != here]
            if others and not self._crowding.hinders(self._template):
                _move(others, self._template, self._policy)
            else:
                _move(self._all_cores, self._template)
            _move(self._all_cores, 0)

    def _apply(self) -> None:
        if sys.platform != "linux":
            return
        self._pinned = self._is_quick
        cores = self._all_cores
        if self._is_quick:
            cores = [current_core() if self.home is None else self.home]
        _move(cores, 0, self._policy)
        if self.home is not None or not self._is_quick:
            _move(cores, self._template)


class _Crowding:
    """Whether other work has the cores that a process was sent to."""

    def __init__(self) -> None:
        self._seen: Thread | None = None
        self._is_crowded, self._until = False, 0.0

    def hinders(self, pid: int) -> bool:
        if (now := monotonic()) > self._until:
            old, new = self._seen, threads(pid).get(pid)
            self._is_crowded = bool(old and new and new.queued - old.queued > new.ran - old.ran)
            self._seen = None if self._is_crowded else new
            self._until = now + (_CROWDED_SECONDS if self._is_crowded else _REVIEW_SECONDS)
        return self._is_crowded


def _move(cores: list[int], *pids: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            for pid in pids:
                os.sched_setaffinity(pid, cores)
