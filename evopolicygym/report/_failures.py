"""Group failures by their cause."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from evopolicygym.report import _limits
from evopolicygym.report._model import Cause
from evopolicygym.report._outcomes import Outcome, Pile
from evopolicygym.report._privacy import Redactor

_OUTPUT_HEADING = "\n\nLast output:\n"
_FRAME = re.compile(
    r'^  File "(.*)", line (\d+).*(?:\n    .*|\n  \[Previous line repeated .*)*\n?', re.MULTILINE
)
_GROUP_MARGIN = re.compile(r"^  [|+] ", re.MULTILINE)  # of an ExceptionGroup's own lines
_GROUP_MEMBERS = "\n  +-+-"
_VALUE = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|[-+]?\d[\w.+-]*)""")
_MESSAGE_CHARACTERS = 300


class _Diagnosis(NamedTuple):
    message: str
    place: str | None
    signature: object
    """What all failures of that cause share."""


def group_failures(
    piles: Iterable[Pile], redactor_for: Callable[[Pile, Outcome], Redactor]
) -> list[Cause]:
    """The most frequent causes, in that order."""
    failures: dict[object, list[tuple[Pile, Outcome]]] = defaultdict(list)
    for pile in piles:
        for outcome in pile.outcomes:
            if outcome.failure:
                signature = _diagnose(outcome.detail or "").signature
                failures[outcome.failure, signature].append((pile, outcome))
    causes = []
    for alike in sorted(failures.values(), key=len, reverse=True)[: _limits.CAUSES]:
        first, hidden = alike[0][1], redactor_for(*alike[0])
        message, place, _ = _diagnose(first.detail or "")
        cause = Cause(
            failure=first.failure or "",
            message=hidden.text(message),
            place=place and hidden.text(place),
            groups=dict(Counter(pile.label for pile, _ in alike).most_common()),
            detail=hidden.text(first.detail or ""),
            example=hidden.text(first.name),
            numbers=[outcome.number for _, outcome in alike],
        )
        causes.append(cause)
    return causes


def headline(detail: str) -> str:
    """The line that says what went wrong."""
    return _diagnose(detail).message


@lru_cache(256)
def _diagnose(detail: str) -> _Diagnosis:
    text = _GROUP_MARGIN.sub("", detail.partition(_OUTPUT_HEADING)[0].partition(_GROUP_MEMBERS)[0])
    frames = list(_FRAME.finditer(text))
    raised = text[frames[-1].end() :].strip() if frames else ""
    message = (raised or text.strip()).partition("\n")[0]
    if not raised:  # a Policy that ran out of time or died was merely passing its last line
        frames.clear()
    # A library's line says little: many lines of a Program may fail in it.
    own = [each for each in frames if not each[1].startswith(("<", "/"))]
    places = [f"{each[1].removeprefix('./')}:{each[2]}" for each in (*own[-1:], *frames[-1:])]
    if message.startswith("RecursionError"):  # where the stack ran out is chance
        cycle = Counter(f"{each[1].removeprefix('./')}:{each[2]}" for each in own)
        places = [min(cycle, key=lambda place: (-cycle[place], place))] if cycle else []
        return _Diagnosis(message, next(iter(places), None), (*places, "RecursionError"))
    signature = (*places, _VALUE.sub("#", message)[:_MESSAGE_CHARACTERS])
    return _Diagnosis(message, places[0] if own else None, signature)
