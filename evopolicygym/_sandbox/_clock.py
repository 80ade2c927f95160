"""A Policy's time: the CPU of all its threads, and the time that it sleeps while it owes an action.

The kernel counts the first. The second is charged only on evidence: the Host, while it waits, looks
at the Policy and finds none of its threads wanting a core. So neither load nor a Host that stands
still can cost a Policy anything.

On a busy machine the Host's looks come late, and miss short sleeps. So a Policy that they have caught
asleep is asked when each step began and ended. What it neither ran nor queued of that time is sleep.
It may lie, but the looks go on, and the larger figure counts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from time import monotonic
from typing import NamedTuple

from evopolicygym._base.scheduling import Thread, cpu_seconds, is_runnable, threads

_NOISE_SECONDS = 0.0001  # what the Host's own look takes from a Policy on the same core
_LONGEST_SLEEP_SECONDS = 0.25  # between two looks; any more, and it was the Host that stood still
_NAPS_OF_A_SLEEPER = 3  # one or two may be a library's import from a slow disk
_ROUNDING_SECONDS = 0.00001  # less than it takes to start and end a thread


class _Reading(NamedTuple):
    cpu: float
    threads: dict[int, Thread]
    slept: float


class Clock:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._origin = self._cpu = cpu_seconds(pid)
        self._slept = self._queued = self._looked = 0.0
        self._was_asleep = self.is_sleeper = False
        self.claimed: tuple[float, float] | None = None
        """When a sleeper says that its last step began and ended."""
        self._supplied = 0.0
        self._naps: set[float] = set()
        self._reading: _Reading | None = None

    def used(self) -> float:
        return max(cpu_seconds(self._pid), self._cpu) - self._origin + self._slept

    def begin(self, since: float) -> None:
        """From this moment on, the Policy has had all that it needs from the Host."""
        self._supplied, self._looked, self._was_asleep = since, since, False

    def settle(self) -> None:
        """Between two steps of a sleeper: charge the sleep that the looks missed in the first."""
        now = _Reading(cpu_seconds(self._pid), threads(self._pid), self._slept)
        if (before := self._reading) and self.claimed:
            started, ended = self.claimed
            if (queued := self._queued_between(before, now)) is not None:
                off_queue = min(ended - started, min(ended, monotonic()) - self._supplied - queued)
                slept = min(off_queue - (now.cpu - before.cpu), _LONGEST_SLEEP_SECONDS)
                self._slept = max(self._slept, before.slept + slept)
        self._reading, self.claimed = now._replace(slept=self._slept), None

    def _queued_between(self, before: _Reading, now: _Reading) -> float | None:
        """None if a thread's wait for a core is unknown: it has ended, or may be waiting still."""
        if before.threads.keys() != now.threads.keys() or not now.threads:
            return None
        if any(each.is_runnable for task, each in now.threads.items() if task != self._pid):
            return None
        pairs = [(before.threads[task], each) for task, each in now.threads.items()]
        if now.cpu - before.cpu - sum(new.ran - old.ran for old, new in pairs) > _ROUNDING_SECONDS:
            return None
        return sum(new.queued - old.queued for old, new in pairs)

    def look(self, interval: float, is_silent: Callable[[], bool]) -> None:
        """Charge the sleep since the last look, which was meant to be `interval` seconds ago.

        `is_silent` says that the Policy has not answered and is not waiting for the Host.
        """
        now, cpu = monotonic(), max(cpu_seconds(self._pid), self._cpu)
        ran = cpu - self._cpu
        idle = now - self._looked - ran
        is_asleep = False
        if idle > _NOISE_SECONDS and (
            self._was_asleep or (is_silent() and not is_runnable(self._pid))
        ):
            found = threads(self._pid).values()
            is_asleep = self._is_asleep(found, cpu, is_silent)
            before, self._queued = self._queued, sum(each.queued for each in found)
            if is_asleep and self._was_asleep and not ran:
                self._slept += min(idle, _LONGEST_SLEEP_SECONDS)
            elif is_asleep or self._was_asleep:  # it dozed off or woke at some time in between
                self._slept += min(max(idle - max(self._queued - before, 0.0), 0.0), interval)
        if is_asleep:
            self._note_nap(self._supplied)
        self._looked, self._cpu, self._was_asleep = now, cpu, is_asleep

    def glance(self, since: float, is_silent: Callable[[], bool]) -> None:
        """Learn whether it sleeps in the step that began at `since`, and charge nothing."""
        cpu = cpu_seconds(self._pid)
        if self._is_asleep(threads(self._pid).values(), cpu, is_silent):
            self._note_nap(since)

    def _is_asleep(
        self, found: Iterable[Thread], cpu: float, is_silent: Callable[[], bool]
    ) -> bool:
        """If it has not run since `cpu` was read, the threads' states are those of one moment."""
        is_still = not any(each.is_runnable for each in found)
        return is_still and is_silent() and cpu_seconds(self._pid) <= cpu

    def _note_nap(self, step: float) -> None:
        if not self.is_sleeper:
            self._naps.add(step)
            self.is_sleeper = len(self._naps) >= _NAPS_OF_A_SLEEPER
