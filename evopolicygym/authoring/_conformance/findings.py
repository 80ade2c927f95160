"""What the checker has found so far, and how much time it has left."""

from __future__ import annotations

import contextlib
from time import monotonic

import attrs

from evopolicygym._base.tracebacks import authors_call, authors_traceback, describe_error
from evopolicygym._base.watchdog import Watchdog
from evopolicygym._records import BenchmarkFixture, ConformanceIssue

ERRORS = (Exception, SystemExit)
"""What Benchmark code may raise without ending the check."""


@attrs.define(eq=False, auto_exc=False, slots=False)
class Fault(Exception):
    """Ends the Episode or the call in which a fault showed."""

    code: str
    message: str
    expected: str | None = None
    found: str | None = None
    cause: BaseException | None = None
    step: int | None = None
    fixture: BenchmarkFixture | None = None

    @classmethod
    def raised(cls, code: str, call: str, error: BaseException) -> Fault:
        return cls(code, f"{call} raised {describe_error(error)}", cause=error)

    def issue(self) -> ConformanceIssue:
        cause = self.cause
        frames = authors_traceback(cause) if cause is not None and authors_call(cause) else None
        return ConformanceIssue(
            self.code, self.message, self.step, self.expected, self.found, frames, self.fixture
        )


class Findings:
    """Keeps the first fault of each kind, since one mistake tends to show many times."""

    def __init__(self) -> None:
        self._issues: dict[tuple[str, int | None], ConformanceIssue] = {}
        self._unchecked: dict[str, None] = {}

    def add(self, fault: Fault, fixture_index: int | None = None) -> None:
        """Record a fault. Each of the caller's fixtures has its own first fault of a kind."""
        if fixture_index is not None:
            fault.message = f"fixtures[{fixture_index}]: {fault.message}"
        elif self.has(fault.code):
            return
        self._issues.setdefault((fault.code, fixture_index), fault.issue())

    def has(self, *codes: str) -> bool:
        return any(code in codes for code, _ in self._issues)

    def skip(self, what: str, why: str) -> None:
        self._unchecked[f"{what}: {why}."] = None

    def doubt(self, fault: Fault, why: str) -> None:
        """Tell of what looks like a fault, but that a correct Benchmark could show too."""
        self.skip(f"Possibly {fault.code}", f"{fault.message}; but {why}")

    @property
    def issues(self) -> list[ConformanceIssue]:
        return list(self._issues.values())

    @property
    def unchecked(self) -> list[str]:
        return list(self._unchecked)


class Budget:
    """Shares time among the stages that go beyond the fixtures.

    Each stage does a fixed amount of work, so a quick Benchmark gets the same report on every
    machine. The time only cuts that work short for a slow one.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._deadline = float("inf")
        self._opening: float | None = None
        self._watchdog: Watchdog | None = None

    @property
    def excuse(self) -> str:
        return f"the Benchmark is too slow for a check of {self.seconds:g} seconds"

    def watching(self, patience: float) -> contextlib.AbstractContextManager[None]:
        """Raise Stuck into code that keeps the stages from asking for time for so long."""
        self._watchdog = Watchdog(patience)
        return self._watchdog.watching()

    def start(self, share: float) -> None:
        self.note_progress()
        self._deadline = monotonic() + self.seconds * share

    def note_opening(self, seconds: float) -> None:
        """Keep the least cost of opening an Environment: the first includes imports."""
        self._opening = min(seconds, self._opening or seconds)

    def allows(self, *, environments: int = 0, seconds: float = 0.0) -> bool:
        self.note_progress()
        return monotonic() + environments * (self._opening or 0.0) + seconds < self._deadline

    def note_progress(self) -> None:
        if self._watchdog:
            self._watchdog.call = object()
