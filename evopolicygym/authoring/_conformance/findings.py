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

_DEFAULT_SECONDS = 600.0
_DEFAULT_SPARE_SECONDS = 10.0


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
        self.ran_out = False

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

    def run_out(self, what: str, why: str) -> None:
        """Skip for lack of time, after which the Benchmark cannot pass."""
        self.ran_out = True
        self.skip(what, why)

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
    """The time for the stages that go beyond the fixtures.

    Each stage has a least amount of work, which `affords` allows until `seconds` are over. Leaving
    any of that out makes the check inconclusive. Further samples are taken only in `spare` time, a
    small share of the whole, so that a slow simulator is not played for longer than a verdict needs.
    """

    def __init__(self, seconds: float | None, findings: Findings) -> None:
        self.seconds = _DEFAULT_SECONDS if seconds is None else seconds
        self.spare_seconds = _DEFAULT_SPARE_SECONDS if seconds is None else seconds / 3
        self._findings = findings
        self._end = self._end_of_spare = float("inf")
        self._opening: float | None = None
        self._watchdog: Watchdog | None = None

    @property
    def left(self) -> float:
        return self._end - monotonic()

    def watching(self, patience: float) -> contextlib.AbstractContextManager[None]:
        """Raise Stuck into code that keeps the stages from asking for time for so long."""
        self._watchdog = Watchdog(patience)
        return self._watchdog.watching()

    def start(self) -> None:
        self._end = monotonic() + self.seconds

    def share_spare(self, share: float) -> None:
        """Begin a stage that may take this share of the spare time."""
        self._end_of_spare = monotonic() + self.spare_seconds * share

    def note_opening(self, seconds: float) -> None:
        """Keep the least cost of opening an Environment: the first includes imports."""
        self._opening = min(seconds, self._opening or seconds)

    def affords(self, what: str, *, environments: int = 0, seconds: float = 0.0) -> bool:
        """Whether there is time for work that a verdict needs. If not, that is reported."""
        if not (has_time := self._ends_by(self._end, environments, seconds)):
            self.give_up(what)
        return has_time

    def give_up(self, what: str) -> None:
        self._findings.run_out(what, f"the check's {self.seconds:g} seconds were not enough")

    def has_spare(self, *, environments: int = 0, seconds: float = 0.0) -> bool:
        return self._ends_by(min(self._end, self._end_of_spare), environments, seconds)

    def note_progress(self, *, is_waiting: bool = False) -> None:
        """A wait that has a limit of its own is not watched."""
        if self._watchdog:
            self._watchdog.call = None if is_waiting else object()

    def _ends_by(self, end: float, environments: int, seconds: float) -> bool:
        self.note_progress()
        return monotonic() + environments * (self._opening or 0.0) + seconds < end
