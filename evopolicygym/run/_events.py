"""Write a Run's events to its record, and show them to an observer."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from time import monotonic_ns, time_ns
from typing import Protocol, runtime_checkable

from evopolicygym._records import EpisodeSummary
from evopolicygym._records.runs import RunEvent
from evopolicygym.run._files import Log


@runtime_checkable
class RunObserver(Protocol):
    """Is told of each event of a Run as it happens."""

    def on_event(self, event: RunEvent, /) -> None:
        """Called in the Host's thread, after the event is recorded. One that raises is dropped."""
        ...


class Events:
    def __init__(self, log: Log, observer: RunObserver | None) -> None:
        self._log = log
        self._observer = observer

    def emit(self, name: str, /, **fields: str | float | bool | None) -> None:
        event = RunEvent(name, time_ns(), monotonic_ns(), fields)
        self._log.append(event)
        if self._observer is not None:
            try:
                self._observer.on_event(event)
            except Exception as error:
                self._observer = None
                self.emit("observer_dropped", message=f"{type(error).__name__}: {error}")

    def episode_counter(
        self, phase: str, submission_id: str, total: int
    ) -> Callable[[EpisodeSummary], None]:
        """An `on_summary` that emits an event for each Episode of one evaluation."""
        completed = count(1)
        return lambda summary: self.emit(
            "episode_completed",
            phase=phase,
            submission_id=submission_id,
            completed=next(completed),
            total=total,
            status=summary.status,
        )
