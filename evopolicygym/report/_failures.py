"""Group failures by their cause."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from evopolicygym.report import _limits
from evopolicygym.report._groups import Outcome
from evopolicygym.report._model import Cause

_OUTPUT_HEADING = "\n\nLast output:\n"
_FRAME = re.compile(r'^  File "(.*)", line (\d+).*(?:\n    .*)*\n?', re.MULTILINE)
_VALUE = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|[-+]?\d[\w.+-]*)""")
_MESSAGE_CHARACTERS = 300


def group_failures(outcomes: Mapping[str, Iterable[Outcome]]) -> list[Cause]:
    """The most frequent causes in some Groups' Episodes, in that order."""
    first: dict[object, tuple[Outcome, str]] = {}
    counts: dict[object, Counter[str]] = defaultdict(Counter)
    for label, episodes in outcomes.items():
        for outcome in episodes:
            if outcome.failure:
                message, signature = _diagnose(outcome.detail or "")
                first.setdefault((outcome.failure, signature), (outcome, message))
                counts[outcome.failure, signature][label] += 1
    causes = [
        Cause(
            failure=outcome.failure or "",
            message=message,
            count=counts[key].total(),
            groups=dict(counts[key].most_common()),
            detail=outcome.detail or "",
            example=outcome.name,
        )
        for key, (outcome, message) in first.items()
    ]
    return sorted(causes, key=lambda cause: -cause.count)[: _limits.CAUSES]


@lru_cache(256)
def _diagnose(detail: str) -> tuple[str, object]:
    """The line that says what went wrong, and what all failures of that cause share."""
    text = detail.partition(_OUTPUT_HEADING)[0]
    frames = list(_FRAME.finditer(text))
    raised = text[frames[-1].end() :].strip() if frames else ""
    # A Policy that ran out of time or died was merely passing its last line.
    place = frames[-1].groups() if raised else None
    message = (raised or text.strip()).partition("\n")[0]
    return message, (place, _VALUE.sub("#", message)[:_MESSAGE_CHARACTERS])
