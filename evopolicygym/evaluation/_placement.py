"""Keep an Environment and its Policy on one core, while they take turns quickly.

A round trip between cores costs several times one within a core, and more than a small simulator's
step. When steps are slow there is nothing to gain, and either side may want more cores.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from time import monotonic

from evopolicygym.execution.linux import current_core

_REVIEW_SECONDS = 0.02
_QUICK_STEP_SECONDS = 0.001


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Placement:
    """Starts out apart: threads that a simulator makes on first use would stay pinned for good."""

    def __init__(self) -> None:
        self.next_review = monotonic() + _REVIEW_SECONDS
        self._last_review = monotonic()
        self._steps = 0
        self._is_quick = False
        self._free_cores: set[int] | None = None  # while pinned, what to go back to
        self._policy = 0

    def begin(self, policy_pid: int) -> None:
        self._policy = policy_pid
        if self._is_quick:
            self._pin()

    def review(self, now: float, steps: int) -> None:
        """Decide anew, from the pace since last time. `steps` are this Episode's so far."""
        self._is_quick = (self._steps + steps) * _QUICK_STEP_SECONDS > now - self._last_review
        self._steps, self._last_review, self.next_review = -steps, now, now + _REVIEW_SECONDS
        if self._is_quick:
            self._pin()
        else:
            self._release(0, self._policy)

    def end(self, steps: int) -> None:
        """Let go, so that the system can move this thread to an idle core between Episodes."""
        self._steps += steps
        self._release(0)

    def _pin(self) -> None:
        if sys.platform == "linux" and self._free_cores is None:
            self._free_cores = os.sched_getaffinity(0)
            with suppress(OSError):
                core = (current_core(),)
                os.sched_setaffinity(0, core)
                os.sched_setaffinity(self._policy, core)

    def _release(self, *pids: int) -> None:
        if sys.platform == "linux" and self._free_cores is not None:
            with suppress(OSError):
                for pid in pids:
                    os.sched_setaffinity(pid, self._free_cores)
            self._free_cores = None
