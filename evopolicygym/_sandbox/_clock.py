"""A Policy's time: the CPU of all its threads, and the time that it sleeps while it owes an action.

The kernel counts the first. The second is charged only on evidence: the Host, while it waits, looks
at the Policy and finds none of its threads wanting a core. No difference between wall time and CPU
is ever taken for sleep, so neither load nor a Host that stands still can cost a Policy anything.
"""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

from evopolicygym._base.scheduling import cpu_seconds, is_runnable, threads

_NOISE_SECONDS = 0.0001  # what the Host's own look takes from a Policy on the same core
_LONGEST_SLEEP_SECONDS = 0.25  # between two looks; any more, and it was the Host that stood still


class Clock:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._origin = self._cpu = cpu_seconds(pid)
        self._slept = self._queued = self._looked = 0.0
        self._was_asleep = False

    def used(self) -> float:
        return max(cpu_seconds(self._pid), self._cpu) - self._origin + self._slept

    def begin(self, since: float) -> None:
        """From this moment on, the Policy has had all that it needs from the Host."""
        self._looked, self._was_asleep = since, False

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
            # If it has not run meanwhile, the threads' states are those of one moment.
            is_asleep = not any(each.is_runnable for each in found) and is_silent()
            is_asleep = is_asleep and cpu_seconds(self._pid) <= cpu
            before, self._queued = self._queued, sum(each.queued for each in found)
            if is_asleep and self._was_asleep and not ran:
                self._slept += min(idle, _LONGEST_SLEEP_SECONDS)
            elif is_asleep or self._was_asleep:  # it dozed off or woke at some time in between
                self._slept += min(max(idle - max(self._queued - before, 0.0), 0.0), interval)
        self._looked, self._cpu, self._was_asleep = now, cpu, is_asleep
