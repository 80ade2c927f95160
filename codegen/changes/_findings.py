"""A change, and what it does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from codegen._problems import Problem
from codegen.changes._differences import Difference
from codegen.changes._outcomes import Found
from codegen.runtime import Json

Effect: TypeAlias = Literal["breaking", "incomparable", "unknown", "harmless"]


class Finding(NamedTuple):
    effect: Effect
    place: Problem
    """Its cause is the message."""
    witness: tuple[Json] | None = None
    """The JSON form of the witness, in a tuple because it may be null."""
    has_new_id: bool = False


def findings(
    differences: Iterable[Difference], effect: Effect, verb: str, home: str
) -> Iterator[Finding]:
    """`verb` goes before the refused values, and `home` is the file for a place that has none."""
    for place, outcome in differences:
        place = place._replace(file=place.file or home)
        if isinstance(outcome, Found):
            witness = None if effect == "harmless" else (outcome.value,)
            yield Finding(effect, place._replace(cause=f"{verb} {place.cause}"), witness)
        elif effect == "harmless":
            yield Finding(effect, place._replace(cause=f"perhaps {verb} {place.cause}"))
        else:
            cause = f"perhaps {verb} {place.cause}: {outcome.reason}"
            yield Finding("unknown", place._replace(cause=cause))
