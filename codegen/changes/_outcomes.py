"""How a search for a value ends."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from codegen.runtime import Unchecked

LONGEST = 2**21
"""The most characters or bytes in one part of a witness."""
MOST_PARTS = 2**15


class Found(NamedTuple):
    value: Unchecked


class Undecided(NamedTuple):
    reason: str


Outcome: TypeAlias = Found | Undecided | None
"""None is a proof that there is no such value."""

TOO_LARGE = Undecided("a value that shows it would be too large")


def first_found(outcomes: Iterable[Outcome]) -> Outcome:
    """The outcome of a search that has these alternatives."""
    doubt = None
    for outcome in outcomes:
        if isinstance(outcome, Found):
            return outcome
        doubt = doubt or outcome
    return doubt
