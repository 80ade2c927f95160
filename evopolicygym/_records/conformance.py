"""The rules of the checker's records, and their text for people."""

from __future__ import annotations

import json
from textwrap import indent

from codegen.runtime import Record
from evopolicygym._records.converter import to_json
from evopolicygym.errors import BenchmarkError

_LONGEST_FIXTURE = 2000


class BenchmarkFixtureRules(Record):
    __slots__ = ()
    actions: tuple[object, ...]
    rewards: tuple[float, ...] | None
    ending: str | None

    def _check(self) -> None:
        if self.ending not in (None, "running") and not self.actions:
            raise ValueError(f"a fixture with the ending {self.ending!r} needs an action")
        accepted = len(self.actions) - (self.ending == "invalid_action")
        if self.rewards is not None and len(self.rewards) != accepted:
            raise ValueError(
                f"rewards needs one entry for each of the {accepted} accepted actions, "
                f"but has {len(self.rewards)}"
            )


class ConformanceIssueRules(Record):
    __slots__ = ()
    code: str
    message: str
    step: int | None
    expected: str | None
    found: str | None
    traceback: str | None
    fixture: BenchmarkFixtureRules | None


class ConformanceReportRules(Record):
    __slots__ = ()
    benchmark_id: str
    issues: tuple[ConformanceIssueRules, ...]
    unchecked: tuple[str, ...]
    inconclusive: bool

    @property
    def passed(self) -> bool:
        """Whether no issue was found, and no check was left out for lack of time."""
        return not (self.issues or self.inconclusive)

    def raise_for_errors(self) -> None:
        """Raise BenchmarkError, describing every issue, unless the report passed."""
        if not self.passed:
            raise BenchmarkError(describe_report(self))


def _describe_issue(issue: ConformanceIssueRules) -> str:
    details = {"step": issue.step, "expected": issue.expected, "found": issue.found}
    if issue.fixture is not None:
        entry = json.dumps(to_json(issue.fixture))
        too_long = f"{len(issue.fixture.actions)} actions; `evopolicygym check --json` gives them"
        details["fixture"] = entry if len(entry) <= _LONGEST_FIXTURE else too_long
    lines = [f"{name + ':':<10}{value}" for name, value in details.items() if value is not None]
    if issue.traceback:
        lines.append(issue.traceback.rstrip())
    return "\n".join([f"{issue.code}: {issue.message}", *(indent(line, "  ") for line in lines)])


def describe_report(report: ConformanceReportRules) -> str:
    count = len(report.issues)
    verdict = "passed" if report.passed else f"has {count} issue{'s' * (count != 1)}"
    if report.inconclusive:
        verdict = "is inconclusive: time ran out before every check was made. Allow more seconds"
    parts = [f"{report.benchmark_id} {verdict}.", *map(_describe_issue, report.issues)]
    if report.unchecked:
        parts.append("\n".join(["Not checked:", *(f"  {note}" for note in report.unchecked)]))
    return "\n\n".join(parts)
