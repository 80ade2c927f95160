"""A report as text for people."""

from __future__ import annotations

import json
from textwrap import indent

from evopolicygym._base.json_values import to_json
from evopolicygym._records import (
    BenchmarkFixture,
    ConformanceIssue,
    ConformanceReport,
)
from evopolicygym.policy import PolicyValue

_LONGEST_FIXTURE = 2000


def fixture_entry(fixture: BenchmarkFixture) -> dict[str, PolicyValue]:
    """A fixture as an entry of a benchmark file's `fixtures`."""
    episode: dict[str, PolicyValue] = {"environment_seed": fixture.episode.environment_seed}
    if fixture.episode.scenario is not None:
        episode["scenario"] = fixture.episode.scenario
    entry: dict[str, PolicyValue] = {"episode": episode, "actions": list(fixture.actions)}
    if fixture.rewards is not None:
        entry["rewards"] = list(fixture.rewards)
    if fixture.ending is not None:
        entry["ending"] = fixture.ending
    return entry


def describe_issue(issue: ConformanceIssue) -> str:
    details = {"step": issue.step, "expected": issue.expected, "found": issue.found}
    if issue.fixture is not None:
        entry = json.dumps(to_json(fixture_entry(issue.fixture)))
        too_long = f"{len(issue.fixture.actions)} actions; `evopolicygym check --json` gives them"
        details["fixture"] = entry if len(entry) <= _LONGEST_FIXTURE else too_long
    lines = [f"{name + ':':<10}{value}" for name, value in details.items() if value is not None]
    if issue.traceback:
        lines.append(issue.traceback.rstrip())
    return "\n".join([f"{issue.code}: {issue.message}", *(indent(line, "  ") for line in lines)])


def describe_report(report: ConformanceReport) -> str:
    count = len(report.issues)
    verdict = "passed" if report.passed else f"has {count} issue{'s' * (count != 1)}"
    parts = [f"{report.benchmark_id} {verdict}.", *map(describe_issue, report.issues)]
    if report.unchecked:
        parts.append("\n".join(["Not checked:", *(f"  {note}" for note in report.unchecked)]))
    return "\n\n".join(parts)
